"""Greedy decoding of a Llama-shaped language model on Rondo."""
