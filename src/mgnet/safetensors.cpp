#include "mgnet/safetensors.hpp"

#include <bit>
#include <nlohmann/json.hpp>

#include "io/dtype.hpp"
#include "io/output_file.hpp"
#include "io/refuse.hpp"

namespace multirung::mgnet {
namespace {

static_assert(std::endian::native == std::endian::little, "the format is little-endian");

constexpr Index length_size = sizeof(Index);

}  // namespace

Safetensors decode_safetensors(const io::Bytes& file) {
  if (file.size() <= length_size || file.text()[length_size] != '{') io::refuse("it is not a safetensors file");
  Index length = 0;
  std::memcpy(&length, file.data(), length_size);
  const std::string_view text = file.slice(length_size, length).text();
  const io::Bytes numbers = file.from(length_size + length);
  Safetensors contents;
  try {
    const nlohmann::json header = nlohmann::json::parse(text);
    for (const auto& [name, entry] : header.items()) {
      if (name == "__metadata__") {
        entry.get_to(contents.metadata);
      } else if (entry.at("dtype") == "F32") {
        const auto [begin, end] = entry.at("data_offsets").get<std::array<Index, 2>>();
        const io::Bytes own = numbers.slice(0, end).from(std::max<Index>(begin, 0));
        contents.arrays[name] = decode_numbers(own, io::dtype_of(Type::float32), entry.at("shape").get<io::Extents>());
      }
    }
  } catch (const nlohmann::json::exception& error) {
    io::refuse("its header is damaged: {}", error.what());
  }
  return contents;
}

void write_safetensors(const std::filesystem::path& path, const Safetensors& contents) {
  nlohmann::json header{{"__metadata__", contents.metadata}};
  std::vector<std::string_view> parts(2);
  Index offset = 0;
  for (const auto& [name, array] : contents.arrays) {
    const Index end = offset + array.bytes.size();
    header[name] = {{"dtype", "F32"}, {"shape", array.extents}, {"data_offsets", {offset, end}}};
    parts.push_back(array.bytes.text());
    offset = end;
  }
  std::string text = header.dump();
  text.resize((text.size() + length_size - 1) / length_size * length_size, ' ');  // The numbers are then aligned.
  const Index length = std::ssize(text);
  parts[0] = {reinterpret_cast<const char*>(&length), length_size};
  parts[1] = text;
  io::write_file(path, parts);
}

}  // namespace multirung::mgnet
