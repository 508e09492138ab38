/** @file
 * Tasks that combine or exchange the tensors of several members. See @ref collectives. */
#ifndef RONDO_CPP_COLLECTIVE_HPP
#define RONDO_CPP_COLLECTIVE_HPP

#include <rondo/collective.h>

#include <rondo/cpp/mesh.hpp>
#include <rondo/cpp/orch.hpp>

namespace rondo {
inline namespace v1 {

/** A collective with its tensors, and the options of rondo_collective. It owns copies of them. */
class Collective {
 public:
  /** `kind` is such as RONDO_ALL_REDUCE. Each member has an input and an output. Without over(),
   * all are one group, and member i is on child i. */
  Collective(uint32_t kind, Span<const Tensor> inputs, Span<const Tensor> outputs) {
    if (inputs.size() != outputs.size())
      throw Error(RONDO_INVALID_ARGUMENT, "each member needs one input and one output");
    fields_.kind = kind;
    fields_.member_count = detail::count_of(inputs);
    for (const Tensor& input : inputs) inputs_.push_back(input.raw());
    for (const Tensor& output : outputs) outputs_.push_back(output.raw());
  }

  /** The members are the ranks of `mesh`, in groups along `dim`, or else in one group. */
  Collective& over(const DeviceMesh& mesh, const std::string& dim = "") {
    mesh_ = detail::share<DeviceMesh>(mesh);
    mesh_dim_ = dim;
    return *this;
  }

  /** The tensors' dim to cut and join along. */
  Collective& tensor_dim(uint32_t dim) {
    fields_.tensor_dim = dim;
    return *this;
  }

  /** Such as RONDO_REDUCE_MAX; by default, a sum. */
  Collective& reduction(uint32_t operation) {
    fields_.reduction = operation;
    return *this;
  }

  /** For RONDO_BROADCAST: the source's index within each group. */
  Collective& root(uint32_t index) {
    fields_.root = index;
    return *this;
  }

  /** For RONDO_ALL_TO_ALL: each member's lengths of pieces, as many as its group has members. */
  Collective& splits(Span<const std::vector<int64_t>> lengths) {
    splits_ = lengths.to_vector();
    return *this;
  }

  /** Among ready tasks, higher starts first. */
  Collective& priority(int32_t level) {
    fields_.priority = level;
    return *this;
  }

 private:
  friend void submit_collective(Orch& orch, const Collective& collective);

  // The C surface takes no length with the list, so a short one must not reach it.
  std::vector<int64_t> joined_splits() const {
    std::vector<int64_t> all;
    const int64_t group_size = mesh_dim_.empty() ? fields_.member_count : mesh_->size(mesh_dim_);
    for (const std::vector<int64_t>& lengths : splits_) {
      if (splits_.size() != inputs_.size() || static_cast<int64_t>(lengths.size()) != group_size)
        throw Error(RONDO_INVALID_ARGUMENT, "splits needs " + detail::decimal(group_size) +
                                                " lengths for each of " +
                                                detail::decimal(fields_.member_count) + " members");
      all.insert(all.end(), lengths.begin(), lengths.end());
    }
    return all;
  }

  rondo_collective fields_ = detail::sized<rondo_collective>();
  std::vector<rondo_tensor> inputs_;
  std::vector<rondo_tensor> outputs_;
  std::shared_ptr<const DeviceMesh> mesh_;
  std::string mesh_dim_;
  std::vector<std::vector<int64_t>> splits_;
};

/** Adds the collective as one or more tasks, which their tensors order like any others. */
inline void submit_collective(Orch& orch, const Collective& collective) {
  const std::vector<int64_t> splits = collective.joined_splits();
  rondo_collective raw = collective.fields_;
  raw.mesh = collective.mesh_ ? collective.mesh_->raw() : nullptr;
  raw.mesh_dim = detail::or_null(collective.mesh_dim_);
  raw.inputs = collective.inputs_.data();
  raw.outputs = collective.outputs_.data();
  raw.splits = splits.empty() ? nullptr : splits.data();
  detail::check_run(rondo_submit_collective(orch.raw(), &raw));
}

}  // namespace v1
}  // namespace rondo

#endif
