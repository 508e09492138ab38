#include "cli/npy.h"

#include <algorithm>
#include <cstring>

#include "cli/failure.h"
#include "cli/npy_header.h"

namespace rondo::cli {
namespace {

constexpr size_t kMaxHeaderBytes = 65535;

std::string read_some(std::istream& in, size_t count) {
  std::string bytes(count, '\0');
  in.read(bytes.data(), std::ssize(bytes));
  bytes.resize(static_cast<size_t>(in.gcount()));
  return bytes;
}

NpyHeader read_header(std::istream& in, const std::string& name) {
  const auto read_exactly = [&](size_t count) {
    std::string bytes = read_some(in, count);
    if (bytes.size() < count) refuse(name + ": the file is truncated inside its header");
    return bytes;
  };
  const std::string magic = read_some(in, kNpyMagic.size());
  if (magic.starts_with("PK")) refuse(name + ": this is a .npz archive; use numpy.save");
  if (!kNpyMagic.starts_with(magic)) refuse(name + ": this is not a .npy file");

  const std::string version = read_exactly(2);
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    refuse(name + ": .npy version " + std::to_string(static_cast<uint8_t>(version[0])) + "." +
           std::to_string(static_cast<uint8_t>(version[1])) + " is not one of 1.0, 2.0 and 3.0");
  }
  size_t length = 0;
  size_t shift = 0;
  for (const char byte : read_exactly(version[0] == 1 ? 2 : 4)) {
    length |= size_t{static_cast<uint8_t>(byte)} << shift;
    shift += 8;
  }
  if (length > kMaxHeaderBytes) {
    refuse(name + ": the header is larger than the limit of " + std::to_string(kMaxHeaderBytes) +
           " bytes");
  }
  return parse_npy_header(read_exactly(length), name);
}

uint64_t bytes_left(std::istream& in, const std::string& name) {
  const std::streamoff here = in.tellg();
  const std::streamoff end = in.seekg(0, std::ios::end).tellg();
  if (here < 0 || end < here || !in.seekg(here)) refuse(name + ": this is not a regular file");
  return static_cast<uint64_t>(end - here);
}

void swap_byte_order(const DenseArray& array) {
  const size_t part = array.dtype().bytes() / (array.dtype().is_complex() ? 2 : 1);
  for (char* at = array.element(0); at != array.element(array.size()); at += part) {
    std::reverse(at, at + part);
  }
}

// `columns` holds its elements with the first index running fastest.
DenseArray to_row_major(const DenseArray& columns, const std::string& name) {
  const Shape& shape = columns.shape();
  DenseArray rows(columns.dtype(), shape, name);
  for (size_t from = 0; from < columns.size(); ++from) {
    size_t to = 0;
    size_t rest = from;
    for (const int64_t signed_extent : shape) {
      const auto extent = static_cast<size_t>(signed_extent);
      to = to * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(rows.element(to), columns.element(from), rows.dtype().bytes());
  }
  return rows;
}

}  // namespace

DenseArray read_npy(std::istream& in, const std::string& name) {
  const NpyHeader header = read_header(in, name);
  const std::string described = header.dtype->name + format_shape(header.shape);
  const auto needed = byte_count(*header.dtype, header.shape);
  if (!needed) refuse(name + ": " + described + " is too large for any memory");
  if (const uint64_t present = bytes_left(in, name); present < *needed) {
    refuse(name + ": the file is truncated: " + described + " needs " + std::to_string(*needed) +
           " bytes of data, and it has " + std::to_string(present));
  }
  DenseArray array(*header.dtype, header.shape, name);
  if (!in.read(array.bytes().data(), std::ssize(array.bytes()))) {
    refuse(name + ": the data could not be read");
  }
  if (header.foreign_byte_order) swap_byte_order(array);
  if (header.fortran_order) return to_row_major(array, name);
  return array;
}

}  // namespace rondo::cli
