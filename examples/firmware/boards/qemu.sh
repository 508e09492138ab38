#!/usr/bin/env bash
# qemu.sh BOARD PROGRAM: runs the program on that board, and ends with its status.
set -euo pipefail
case $1 in
  virt) machine=(-machine 'virt,gic-version=2' -cpu cortex-a15 -smp 4 -nic none) ;;
  *) machine=(-machine "$1") ;;
esac
exec qemu-system-arm "${machine[@]}" -display none -monitor none -serial none \
  -chardev stdio,id=out -semihosting-config enable=on,chardev=out -kernel "$2" </dev/null
