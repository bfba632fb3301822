#include <algorithm>
#include <charconv>

#include "io/dtype.hpp"
#include "io/pixels.hpp"
#include "io/refuse.hpp"
#include "io/tiff.hpp"
#include "io/tiff_handle.hpp"

namespace multirung::io {
namespace {

/// What the pages of a stack must share.
struct Layout {
  Index rows = 0;
  Index columns = 0;
  Index channels = 1;
  int bits = 8;
  Dtype dtype;
  int photometric = PHOTOMETRIC_MINISBLACK;

  bool operator==(const Layout&) const = default;
  [[nodiscard]] Extents extents(Index pages) const { return {pages, rows, columns, channels}; }
  [[nodiscard]] Index size(Index pages) const { return element_count(extents(pages)) * dtype.size; }
};

int short_tag(TIFF* tiff, std::uint32_t tag) { return tiff_tag<std::uint16_t>(tiff, tag).value_or(0); }
Index long_tag(TIFF* tiff, std::uint32_t tag) { return tiff_tag<std::uint32_t>(tiff, tag).value_or(0); }

bool has_alpha(TIFF* tiff) {
  std::uint16_t count = 0;
  const std::uint16_t* kinds = nullptr;
  TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
  return count == 1 && kinds[0] != EXTRASAMPLE_UNSPECIFIED;
}

Layout layout_of(TIFF* tiff) {
  Layout layout;
  layout.rows = long_tag(tiff, TIFFTAG_IMAGELENGTH);
  layout.columns = long_tag(tiff, TIFFTAG_IMAGEWIDTH);
  layout.channels = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL);
  layout.bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE);
  layout.photometric = tiff_tag<std::uint16_t>(tiff, TIFFTAG_PHOTOMETRIC).value_or(PHOTOMETRIC_MINISBLACK);
  if (layout.photometric > PHOTOMETRIC_PALETTE) refuse("its colours are not grey, RGB or a palette; save it as one");
  const bool rgb = layout.photometric == PHOTOMETRIC_RGB && (layout.channels == 3 || layout.channels == 4);
  const bool grey_and_alpha = layout.photometric == PHOTOMETRIC_MINISBLACK && layout.channels == 2 && has_alpha(tiff);
  if (layout.channels != 1 && !((rgb || grey_and_alpha) && layout.bits % 8 == 0)) {
    refuse("it has {} channels that are not 8-bit or 16-bit colour; save it with one channel", layout.channels);
  }

  const int format = short_tag(tiff, TIFFTAG_SAMPLEFORMAT);
  if (format > SAMPLEFORMAT_VOID) refuse("its samples are complex");
  if (format == SAMPLEFORMAT_INT) layout.dtype.kind = 'i';
  if (format == SAMPLEFORMAT_IEEEFP) layout.dtype.kind = 'f';
  const bool packed = layout.bits % 8 != 0;
  if (layout.bits == 0 || layout.bits > (packed ? 16 : 64) || (packed && layout.dtype.kind != 'u')) {
    refuse("its {}-bit samples are of no type that is read; save it with 8, 16 or 32 bits", layout.bits);
  }
  layout.dtype.size = (layout.bits + 7) / 8;
  return layout;
}

std::vector<Colour> palette_of(TIFF* tiff, const Layout& layout) {
  std::vector<Colour> palette = grey_palette(layout.bits);
  if (layout.photometric == PHOTOMETRIC_MINISWHITE) std::ranges::reverse(palette);
  const std::uint16_t* red = nullptr;
  const std::uint16_t* green = nullptr;
  const std::uint16_t* blue = nullptr;
  if (layout.photometric == PHOTOMETRIC_PALETTE && TIFFGetField(tiff, TIFFTAG_COLORMAP, &red, &green, &blue) == 1) {
    for (std::size_t i = 0; i < palette.size(); ++i) palette[i] = make_colour(red[i] >> 8, green[i] >> 8, blue[i] >> 8);
  }
  return palette;
}

/// Calls `action(tiff, layout)` on each page that is not a thumbnail.
template <class Action>
void for_each_page(const Bytes& file, const Action& action) {
  const TiffHandle handle = open_tiff(file);
  TIFF* tiff = handle.get();
  while (true) {
    if ((long_tag(tiff, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) == 0) action(tiff, layout_of(tiff));
    if (TIFFLastDirectory(tiff) != 0) return;
    within("truncated or damaged", [&] { check_tiff(TIFFReadDirectory(tiff) == 1); });
  }
}

/// Spreads samples that are packed with the highest bit first.
template <class Sample>
void unpack(const std::byte* from, int bits, Index count, Sample* to) {
  unsigned window = 0;
  int held = 0;
  for (Index i = 0; i < count; ++i) {
    for (; held < bits; held += 8) window = window << 8 | std::to_integer<unsigned>(*from++);
    held -= bits;
    to[i] = static_cast<Sample>(window >> held & ((1U << bits) - 1));
  }
}

/// Moves `count` pixels of one row of a block, which holds all of their channels or one, into the page.
void place_row(const std::byte* from, Index count, bool planar, const Layout& layout, std::byte* to) {
  const Index size = layout.dtype.size;
  if (layout.bits % 8 != 0 && size == 1) {
    unpack(from, layout.bits, count, reinterpret_cast<std::uint8_t*>(to));
  } else if (layout.bits % 8 != 0) {
    unpack(from, layout.bits, count, reinterpret_cast<std::uint16_t*>(to));
  } else if (planar) {
    for (Index i = 0; i < count; ++i) std::memcpy(to + i * layout.channels * size, from + i * size, size);
  } else {
    std::memcpy(to, from, count * layout.channels * size);
  }
}

/// A strip is read as a tile that spans the page. Tiles that miss the window are left out.
void read_page(TIFF* tiff, const Layout& layout, const Window& window, std::byte* page) {
  const bool tiled = TIFFIsTiled(tiff) != 0;
  const bool planar = layout.channels > 1 && short_tag(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const Index height = std::min(long_tag(tiff, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP), layout.rows);
  const Index width = tiled ? long_tag(tiff, TIFFTAG_TILEWIDTH) : layout.columns;
  const Index row_size = tiled ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff);
  if (long_tag(tiff, TIFFTAG_IMAGEDEPTH) > 1) refuse("it holds a volume in one page; save it with a page a slice");
  const Buffer<std::byte> block(element_count({height, row_size}));
  const auto read_block = tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;

  const auto meets = [&](int axis, Index first, Index count) {
    return first < window.start[axis] + window.extents[axis] && window.start[axis] < first + count;
  };

  std::uint32_t index = 0;
  for (Index plane = 0; plane < (planar ? layout.channels : 1); ++plane) {
    for (Index top = 0; top < layout.rows; top += height) {
      for (Index left = 0; left < layout.columns; left += width, ++index) {
        if (!meets(row_axis, top, height) || !meets(column_axis, left, width)) continue;
        const Index rows = std::min(height, layout.rows - top);
        if (TIFFGetStrileByteCount(tiff, index) == 0) refuse("block {} has no data", index);
        check_tiff(read_block(tiff, index, block.data(), rows * row_size) == rows * row_size);
        for (Index row = 0; row < rows; ++row) {
          const Index sample = ((top + row) * layout.columns + left) * layout.channels + plane;
          place_row(block.data() + row * row_size, std::min(width, layout.columns - left), planar, layout,
                    page + sample * layout.dtype.size);
        }
      }
    }
  }
}

/// The number that follows `key`, or 0.
Index number_after(std::string_view text, std::string_view key) {
  Index number = 0;
  const std::size_t start = text.find(key);
  if (start != std::string_view::npos)
    std::from_chars(text.data() + start + key.size(), text.data() + text.size(), number);
  return number;
}

/// The extents above 1 of the array that tifffile says it wrote, as {"shape": [2, 5, 6, 7]} or shape=(2,5,6,7).
Extents long_axes_described(std::string_view text) {
  Extents extents;
  if (!text.starts_with(R"({"shape": [)") && !text.starts_with("shape=(")) return extents;
  text = text.substr(0, text.find_first_of("])"));
  for (std::size_t start = 0; (start = text.find_first_of("[(, ", start)) != std::string_view::npos;) {
    if (const Index extent = number_after(text.substr(++start), ""); extent > 1) extents.push_back(extent);
  }
  return extents;
}

/// The number of slices that ImageJ or tifffile gives in the first page's description, or 0.
Index announced_slices(TIFF* tiff, const Layout& layout) {
  const std::string_view text = tiff_tag<const char*>(tiff, TIFFTAG_IMAGEDESCRIPTION).value_or("");
  // The axes along which ImageJ and OME interleave pages. OME also counts the channels within a page.
  constexpr const char* ome_channels = " SizeC=\"";
  constexpr std::array axes{"\nchannels=", "\nslices=", "\nframes=", ome_channels, " SizeZ=\"", " SizeT=\""};
  const auto is_long = [&](std::string_view axis) {
    return number_after(text, axis) > (axis == ome_channels ? layout.channels : 1);
  };
  if (std::ranges::count_if(axes, is_long) > 1) {
    refuse("it is a hyperstack; split its channels or frames, and save one stack");
  }
  const Extents described = long_axes_described(text);
  const Extents stack = layout.extents(2);
  if (std::ssize(described) > std::ranges::count_if(stack, [](Index extent) { return extent > 1; })) {
    refuse("it holds an array of shape {}, which is more than one stack; save one volume of it", to_string(described));
  }
  if (!described.empty() && text.contains(R"("truncated": true)")) return described.front();
  return text.starts_with("ImageJ=") ? number_after(text, "\nimages=") : 0;
}

/// ImageJ gives a stack over 4 GB one directory entry, and puts the slices one after another.
Array read_contiguous_stack(const Bytes& file, const Layout& layout, Index slices, const Crop& crop) {
  const TiffHandle handle = open_tiff(file);
  TIFF* tiff = handle.get();
  if (short_tag(tiff, TIFFTAG_COMPRESSION) != COMPRESSION_NONE || TIFFIsTiled(tiff) != 0 || layout.bits % 8 != 0 ||
      (layout.channels > 1 && short_tag(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE)) {
    refuse("it announces {} slices, but holds one", slices);
  }
  const Bytes rest = file.from(static_cast<Index>(TIFFGetStrileOffset(tiff, 0)));
  if (layout.size(slices) > rest.size()) {
    refuse("truncated: it announces {} slices, but holds {}", slices, rest.size() / layout.size(1));
  }
  Dtype stored = layout.dtype;
  stored.byte_order = TIFFIsBigEndian(tiff) != 0 ? std::endian::big : std::endian::little;
  return decode_numbers(rest.slice(0, layout.size(slices)), stored, layout.extents(slices), Order::c, crop);
}

Array read_pages(const Bytes& file, const Layout& layout, Index pages, const Window& window) {
  PageStack stack =
      within(fmt::format("it claims the shape {}", to_string(Extents{pages, layout.rows, layout.columns})),
             [&] { return PageStack(layout.extents(pages), layout.dtype.size, window); });
  Index page = 0;
  for_each_page(file, [&](TIFF* tiff, const Layout& /*same*/) {
    within(fmt::format("page {} is truncated, damaged or unreadable", page + 1),
           [&] { stack.fill(page, [&](std::byte* samples) { read_page(tiff, layout, window, samples); }); });
    ++page;
  });
  return decode_numbers(stack.bytes(), layout.dtype, window.extents);
}

}  // namespace

bool has_tiff_signature(std::string_view file) {
  using namespace std::string_view_literals;
  const std::string_view start = file.substr(0, 4);
  return start == "II*\0"sv || start == "MM\0*"sv || start == "II+\0"sv || start == "MM\0+"sv;
}

Array decode_tiff(const Bytes& file, const Crop& crop) {
  Layout first;
  std::vector<Colour> palette;
  Index announced = 0;
  Index pages = 0;
  for_each_page(file, [&](TIFF* tiff, const Layout& layout) {
    if (++pages == 1) {
      first = layout;
      palette = palette_of(tiff, layout);
      announced = announced_slices(tiff, layout);
    } else if (layout != first) {
      refuse("page {} ({} by {}, {} bits) differs in size or type from page 1 ({} by {}, {} bits)", pages, layout.rows,
             layout.columns, layout.bits, first.rows, first.columns, first.bits);
    } else if (layout.photometric == PHOTOMETRIC_PALETTE && palette_of(tiff, layout) != palette) {
      refuse("page {} has another palette than page 1, so their labels cannot be compared", pages);
    }
  });
  if (pages == 0) refuse("it holds only thumbnails");
  if (pages > 1 && announced > pages) refuse("truncated: it announces {} slices, but holds {}", announced, pages);

  element_count(first.extents(pages));  // Refuses a size that would overflow.
  Array samples = announced > pages ? read_contiguous_stack(file, first, announced, crop)
                                    : read_pages(file, first, pages, crop.of(first.extents(pages)));
  samples.palette = palette;
  return samples;
}

}  // namespace multirung::io
