#include "sparse/matrices/matrix.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "semantics/pasted_value.h"
#include "sparse/matrices/numbers.h"
#include "support/errors.h"
#include "support/input_stream.h"
#include "support/npy.h"
#include "support/text.h"

namespace lastbit::sparse {
namespace {

constexpr std::string_view separators = ",;[](){}\"'";
// What printf's %g shows. Whole numbers alone say nothing of the digits that were asked for.
constexpr int usual_digits = 6;

// The powers of ten of a printed number's first and last digits.
struct Digits {
  int first = 0;
  int last = 0;
  bool is_zero = true;
  bool is_whole = true;  // No digit follows a point, and there is no exponent.
};

Digits digits_of(std::string_view word) {
  if (word.find_first_of("xXnN") != std::string_view::npos) return {0, -400, false, false};
  const std::size_t mark = std::min(word.find_first_of("eEdD"), word.size());
  const double power = mark < word.size() ? parse_number(word.substr(mark + 1)).value_or(0) : 0;
  const std::size_t point = std::min(word.find('.'), mark);
  const auto place = [&](std::size_t at) {
    return static_cast<int>(std::clamp(power, -999.0, 999.0)) + static_cast<int>(point) -
           static_cast<int>(at) - (at < point ? 1 : 0);
  };
  const std::size_t leading = word.substr(0, mark).find_first_of("123456789");
  const bool is_zero = leading == std::string_view::npos;
  return {is_zero ? 0 : place(leading), place(mark - 1), is_zero,
          mark == word.size() && point + 1 >= word.size()};
}

// A program prints every value alike, to so many decimals or so many digits, and may drop trailing zeros.
// Either would explain most files, so each value gets the looser of the two.
void set_slack(SavedVector& saved, const std::vector<Digits>& printed) {
  int finest = 999;
  int most = std::ranges::all_of(printed, &Digits::is_whole) ? usual_digits : 1;
  if (most == usual_digits) finest = -999;
  for (const Digits& digits : printed) {
    finest = std::min(finest, digits.last);
    if (!digits.is_zero) most = std::max(most, digits.first - digits.last + 1);
  }
  for (const Digits& digits : printed) {
    const int last = digits.is_zero ? finest : std::max(finest, digits.first - most + 1);
    saved.slack.push_back(0.5 * std::pow(10.0, last));
  }
  const bool is_fixed =
      finest < 0 && std::ranges::all_of(printed, [&](const Digits& digits) { return digits.last == finest; });
  saved.could_be_f32 = true;
  for (std::size_t i = 0; i < printed.size(); ++i) {
    if (std::abs(static_cast<float>(saved.values[i]) - saved.values[i]) > saved.slack[i])
      saved.could_be_f32 = false;
  }
  saved.precision = most > 17  ? (saved.could_be_f32 ? "f32" : "f64")
                    : is_fixed ? plural(-finest, "decimal")
                               : plural(most, "digit");
}

[[noreturn]] void refuse_length(const Path& path, const std::string& found, int length,
                                std::string_view advice = "") {
  throw InputError("{} holds {}, but the matrix has {}{}", path.string(), found, plural(length, "row"),
                   advice);
}

class TextReader {
 public:
  TextReader(InputStream& input, const Path& path, int length)
      : input_(input), path_(path), length_(length) {}

  SavedVector read() {
    const std::size_t most_bytes = (std::size_t{16} << 20U) + (std::size_t{200} * length_);
    while (const auto line = input_.line(most_bytes)) {
      if (input_.bytes_read() > most_bytes) input_.refuse("the file is far too long for this matrix");
      read_line(with_plain_symbols(*line));
    }
    if (is_coordinate_) fill_gaps();
    if (std::ssize(saved_.values) != length_) {
      refuse_length(path_, plural(saved_.values.size(), "number"), length_,
                    first_skipped_.empty()
                        ? ""
                        : "; a line that starts with " + first_skipped_ + " was taken for a heading");
    }
    if (has_decimal_commas_ && length_ > 2)
      input_.refuse("every line looks like a number with a decimal comma; write decimal points");
    set_slack(saved_, printed_);
    return saved_;
  }

 private:
  void read_line(std::string line) {
    std::ranges::transform(line, line.begin(), [](unsigned char c) { return std::tolower(c); });
    if (contains(line, "%matrixmarket")) {
      if (contains(line, "complex")) input_.refuse("complex vectors are not supported; only real ones are");
      awaits_size_ = true;
      is_coordinate_ = contains(line, "coordinate");
    }
    for (const char* wrapper : {"np.float64", "np.float32"}) line = replaced(line, wrapper, "");
    std::string_view rest = line;
    rest = rest.substr(
        0, std::min({rest.find_first_of("#%\x1a"), rest.find("dtype"), rest.find("device"), rest.size()}));
    // What comes before the numbers is a label: "x[0] =", "solution:", "array([", or a column's name.
    rest.remove_prefix(rest.find_last_of("=:") + 1);
    const bool starts_the_file = saved_.values.empty() && !awaits_size_;
    if (const std::size_t open = rest.find("(["); starts_the_file && open != std::string_view::npos)
      rest.remove_prefix(open);
    std::vector<std::string_view> words;
    const bool has_bare_comma = contains(rest, ",") && !contains(trim(rest), " ");
    for (std::string_view word; !(word = next_word(rest, separators)).empty();) words.push_back(word);
    if (words.empty()) return;
    if (starts_the_file && !looks_numeric(words.front())) {
      if (first_skipped_.empty()) first_skipped_ = excerpt(words.front());
      return;
    }
    has_decimal_commas_ = has_decimal_commas_ && has_bare_comma && words.size() == 2 && !contains(line, ".");
    if (std::exchange(awaits_size_, false)) return read_size(words);
    if (is_coordinate_) return read_coordinate(words);
    for (const std::string_view word : words) add(word);
  }

  static bool looks_numeric(std::string_view word) {
    return parse_number(word) || std::string_view("0123456789+.").find(word[0]) != std::string_view::npos;
  }

  [[nodiscard]] double number(std::string_view word) const {
    const std::optional<double> value = parse_number(word);
    if (value) return *value;
    input_.refuse(word == "..." ? "'...' stands for values that were left out; print all of them"
                                : excerpt(word) + " is not a number");
  }

  void add(std::string_view word) {
    if (std::ssize(saved_.values) == length_) {
      refuse_length(path_, "more than " + plural(length_, "number"), length_,
                    "; it should hold the values alone, with decimal points and no column of indices");
    }
    saved_.values.push_back(number(word));
    printed_.push_back(digits_of(word));
  }

  void read_size(const std::vector<std::string_view>& words) const {
    if (words.size() < 2) input_.refuse("the size line needs the numbers of rows and of columns");
    if (std::min(number(words[0]), number(words[1])) != 1 || number(words[0]) * number(words[1]) != length_)
      refuse_length(path_, fmt::format("a {} by {} matrix", number(words[0]), number(words[1])), length_);
  }

  void read_coordinate(const std::vector<std::string_view>& words) {
    if (words.size() != 3) input_.refuse("an entry needs a row, a column and a value");
    const double place = number(words[0]) * number(words[1]);
    const bool fits = place >= 1 && place <= length_ && place == std::floor(place);
    if (!fits || std::min(number(words[0]), number(words[1])) != 1)
      input_.refuse(fmt::format("the indices must name a place from 1 to {}", length_));
    fill_gaps();
    saved_.values[static_cast<std::size_t>(place) - 1] += number(words[2]);
    printed_[static_cast<std::size_t>(place) - 1] = digits_of(words[2]);
  }

  void fill_gaps() {
    saved_.values.resize(length_);
    printed_.resize(length_);
  }

  InputStream& input_;
  const Path& path_;
  int length_;
  SavedVector saved_;
  std::vector<Digits> printed_;
  bool awaits_size_ = false;
  bool is_coordinate_ = false;
  bool has_decimal_commas_ = true;  // So far.
  std::string first_skipped_;
};

SavedVector read_npy_vector(InputStream& input, const Path& path, int length) {
  const NpyHeader header = read_npy_header(input);
  const auto wanted = static_cast<std::uint64_t>(length);
  if (header.count != wanted || (wanted > 1 && std::ranges::max(header.shape) != wanted))
    refuse_length(path, "an array of shape " + shape_text(header.shape), length);
  SavedVector saved{.precision = fmt::format("{}{}", header.kind, 8 * header.item_bytes),
                    .could_be_f32 = header.kind == 'f' && header.item_bytes <= 4};
  const int precision = header.item_bytes == 2 ? 11 : header.item_bytes == 4 ? 24 : 53;
  for (int i = 0; i < length; ++i) {
    saved.values.push_back(read_npy_item(input, header));
    saved.slack.push_back(header.kind == 'f' ? std::ldexp(std::abs(saved.values.back()), -precision) : 0);
  }
  return saved;
}

}  // namespace

SavedVector read_vector(const Path& path, int length) {
  InputStream input(path);
  if (input.peek(4) == "PK\x03\x04")
    input.refuse("it is a zip archive, such as .npz; save one array as .npy");
  if (input.peek(npy_magic.size()) == npy_magic) return read_npy_vector(input, path, length);
  if (contains(input.peek(4096), std::string_view("\0", 1))) input.refuse("it is neither text nor .npy");
  return TextReader(input, path, length).read();
}

}  // namespace lastbit::sparse
