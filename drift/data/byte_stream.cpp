#include "drift/data/byte_stream.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>

#include "support/errors.h"

namespace lastbit::drift {

ByteStream::ByteStream(Extent extent)
    : left_(std::move(extent)), file_(open(left_.file.c_str(), O_RDONLY | O_CLOEXEC)) {
  require_readable(left_.file);
  if (!left_.is_deflated) return;
  inflater_ = {new z_stream{}, [](z_stream* stream) {
                 inflateEnd(stream);
                 delete stream;
               }};
  if (inflateInit2(inflater_.get(), -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  packed_.resize(std::min<std::uint64_t>(left_.size, 1U << 16U));
}

std::size_t ByteStream::read_stored(char* into, std::size_t most) {
  const ssize_t count =
      pread(file_.get(), into, std::min<std::uint64_t>(most, left_.size), static_cast<off_t>(left_.offset));
  if (count <= 0) return 0;
  left_.offset += count;
  left_.size -= count;
  return count;
}

std::size_t ByteStream::inflate_some(char* into, std::size_t most) {
  z_stream& stream = *inflater_;
  const auto room = static_cast<uInt>(std::min<std::size_t>(most, 1U << 30U));
  stream.next_out = reinterpret_cast<Bytef*>(into);
  stream.avail_out = room;
  for (int status = Z_OK; status == Z_OK && stream.avail_out == room;) {
    if (stream.avail_in == 0) {
      stream.next_in = reinterpret_cast<Bytef*>(packed_.data());
      stream.avail_in = read_stored(packed_.data(), packed_.size());
    }
    status = inflate(&stream, Z_NO_FLUSH);
    if (status == Z_DATA_ERROR) throw InputError("its compressed data is damaged");
  }
  return room - stream.avail_out;
}

void ByteStream::read(char* into, std::size_t count) {
  for (std::size_t done = 0; done < count;) {
    const std::size_t more =
        inflater_ ? inflate_some(into + done, count - done) : read_stored(into + done, count - done);
    if (more == 0) throw InputError("it is truncated");
    done += more;
  }
}

std::string ByteStream::take(std::size_t count) {
  std::string bytes(count, '\0');
  read(bytes.data(), count);
  return bytes;
}

}  // namespace lastbit::drift
