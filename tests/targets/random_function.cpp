#include "tests/targets/random_function.h"

#include <fmt/core.h>

#include <random>

#include "support/text.h"

namespace lastbit::test {
namespace {

const Strings integer_types{"U8", "I8", "U16", "I16", "U32", "U32", "I32", "I32", "U64", "I64"};
const Strings float_types{"Half", "float", "float", "double"};

// In each, x, y and z are variables of one type, n is any integer, f is any float, and k is a constant.
const Strings integer_steps = split(
    "wide(x) + wide(y);wide(x) - wide(y);wide(x) * wide(y);wide(x) * wide(y) + wide(z);wide(x) + k;wide(x) * "
    "k;k - wide(x);x & y;x | y;x ^ y;~x;"
    "x & k;x | k;x ^ k;(x & y) | (~x & z);(x & k) | (y & ~k);~(x ^ y) & z;wide(x) << count(x, n);x >> "
    "count(x, n);wide(x) << count(x, k);"
    "x >> count(x, k);(x >> count(x, k)) & 0xff;(wide(x) << count(x, k)) | y;(wide(x) << 3) + wide(y);x < y "
    "? x : y;x > y ? x : y;"
    "x < 7 ? 7 : (x > 100 ? 100 : x);x <= y;x != y ? z : k;n;U32(x) << (n & 31) | U32(x) >> (-U32(n) & "
    "31);__builtin_bswap32(x);__builtin_bswap16(x);"
    "__builtin_popcountll(wide(x));U32(x) == 0 ? 32 : __builtin_clz(x);U32(x) == 0 ? 32 : __builtin_ctz(x);x "
    "== 0 ? 64 : __builtin_clzll(x);"
    "U64(U32(x)) * U32(y) >> 32;I64(I32(x)) * I32(y) >> 32;(U32(x) & 0xffffff) * (U32(y) & 0xffffff);x / 7;x "
    "% 10;"
    "x > y ? wide(x) - wide(y) : 0;U32(x) + U32(y) < U32(x) ? ~0U : U32(x) + U32(y);x < 0 ? -wide(x) : "
    "wide(x);table[n & 7];"
    "bits(f);bits(f) >> 7;f > -1 && f < 100 ? U8(f) : 1;f > -3e4f && f < 3e4f ? I16(f) : 2;f > -2e9 && f < "
    "2e9 ? I32(f) : 3;f > -1 && f < 4e9 ? U32(f) : 4;"
    "f > -9e18 && f < 9e18 ? I64(f) : 5;f > -1 && f < 1e19 ? U64(f) : 6;f != f;__builtin_isinf(double(f)) != "
    "0;__builtin_isnormal(float(f)) != 0;apart(wide(x), n)",
    ';');
const Strings float_steps = split(
    "x + y;x - y;x * y;x / y;-x;x * T(0.5);x + T(3.25);T(4) - x;x * x;x < y ? x : y;!(x >= y) ? z : -y;x == "
    "y ? x : z;n;from_bits<T>(n * 5ULL);"
    "from_bits<T>(n + 0x3c003c00ULL) * y;T(n & 255);T(I16(n)) * T(0.125);narrow<T>(f);absolute(x) + "
    "y;-absolute(x) * "
    "y;fused(x, y, z);fused(-x, y, T(2.5));"
    "root(x);whole<0>(x);whole<1>(x);whole<2>(x);whole<3>(x);scaled(x, I8(n));least(x, y);x > 0 ? (x < 1 ? x "
    ": T(1)) : T(0)",
    ';');

class Writer {
 public:
  explicit Writer(std::uint64_t seed) : random_(seed) {}

  std::string body() {
    std::string text;
    for (const std::string& type : all_types_) {
      for (const char* source : {"a", "b", "c"})
        text += fmt::format("{0} {0}_{1} = from_bits<{0}>({1} >> {2});\n", type, source,
                            is_float(type) ? 0 : below(4) * 8);
    }
    text += "U32 slots[4] = {1, 2, 3, 4};\nU64 sum = 0;\n" + block(12, 0);
    return text + "return sum + slots[a & 3];\n";
  }

 private:
  unsigned below(std::size_t limit) { return static_cast<unsigned>(random_() % limit); }
  const std::string& any(const Strings& list) { return list[below(list.size())]; }
  static bool is_float(const std::string& type) { return contains(float_types, type); }
  std::string variable(const std::string& type) { return type + "_" + any({"a", "b", "c"}); }

  std::string assignment() {
    const std::string type = below(5) < 2 ? any(float_types) : any(integer_types);
    const std::string to = variable(type);
    const std::uint64_t constant = random_() >> (8 * below(8));
    std::string text =
        fmt::format("{{ using T = {}; const T k = T({}ULL)", type, is_float(type) ? 1 : constant);
    for (const char* name : {"x", "y", "z"}) text += fmt::format(", {} = {}", name, variable(type));
    text += fmt::format("; const auto n = {}", variable(any(integer_types)));
    text += fmt::format("; const auto f = {}", variable(any(float_types)));
    return text + fmt::format("; {0} = T({1}); sum = sum * 3 + bits({0}); }}\n", to,
                              any(is_float(type) ? float_steps : integer_steps));
  }

  std::string block(unsigned statements, unsigned depth) {
    std::string text;
    for (unsigned i = 0; i < statements; ++i) {
      const unsigned choice = depth < 2 ? below(20) : 19;
      const std::string one = variable(any(integer_types));
      const std::string other = variable(any(all_types_));
      if (choice < 2) {
        text += fmt::format("if ({} {} {}) {{\n", one, choice == 0 ? "<" : "% 3 == 0 || 0 >", other) +
                block(2, depth + 1);
        text += "} else {\n" + block(below(3), depth + 1) + "}\n";
      } else if (choice == 2) {
        text += fmt::format("for (int left = {} & 3; left > 0; --left) {{\n{}if ({} == 0) break;\n}}\n", one,
                            block(2, depth + 1), other);
      } else if (choice == 3) {
        text += fmt::format("slots[{} & 3] += bits({});\n", one, other);
      } else {
        text += assignment();
      }
    }
    return text;
  }

  std::mt19937_64 random_;
  Strings all_types_ = split_words("U8 I8 U16 I16 U32 I32 U64 I64 Half float double");
};

}  // namespace

// Three things are left open, and so are hidden here: which NaN, which zero fmin gives, and the zero that
// Clang gets wrong when it narrows a product.
std::string random_function_prelude() {
  return R"(
using U8 = unsigned char; using I8 = signed char; using U16 = unsigned short; using I16 = short;
using U32 = unsigned; using I32 = int; using U64 = unsigned long long; using I64 = long long; using Half = _Float16;
template <class T> LASTBIT_INLINE T from_bits(U64 x) { T t; __builtin_memcpy(&t, &x, sizeof t); return t; }
template <class T> LASTBIT_INLINE U64 bits(T t) { U64 x = 0; __builtin_memcpy(&x, &t, sizeof t); return t != t ? 1 : x; }
template <class T> LASTBIT_INLINE auto wide(T x) { if constexpr (sizeof x == 8) return U64(x); else return U32(x); }
template <class T> LASTBIT_INLINE U32 count(T, U64 n) { return n % (8 * sizeof(T)); }
template <class T, class F> LASTBIT_INLINE T narrow(F f) { const T t = T(f); return t == 0 ? T(0) : t; }
#define EITHER(name, ...) (sizeof(T) == 8 ? T(__builtin_##name(__VA_ARGS__)) : T(__builtin_##name##f(__VA_ARGS__)))
template <class T> LASTBIT_INLINE T absolute(T x) { return EITHER(fabs, x); }
template <class T> LASTBIT_INLINE T root(T x) { return EITHER(sqrt, x); }
template <class T> LASTBIT_INLINE T fused(T x, T y, T z) { return EITHER(fma, x, y, z); }
template <class T> LASTBIT_INLINE T scaled(T x, int n) { return narrow<T>(EITHER(ldexp, x, n)); }
template <class T> LASTBIT_INLINE T least(T x, T y) { return x != x || y != y ? T(1) : narrow<T>(EITHER(fmin, x, y)); }
template <int mode, class T> LASTBIT_INLINE T whole(T x) {
  return mode == 0 ? EITHER(floor, x) : mode == 1 ? EITHER(ceil, x) : mode == 2 ? EITHER(trunc, x) : EITHER(rint, x);
}
#if LASTBIT_ON_GPU
LASTBIT_INLINE U64 uniform(U64 x) { return U32(__builtin_amdgcn_readfirstlane(U32(x))) | U64(__builtin_amdgcn_readfirstlane(U32(x >> 32))) << 32; }
#else
#define uniform
#endif
constexpr I16 table[8] = {-3, 1, 4, -100, 5, 9000, 2, 6};
LASTBIT_NOINLINE U64 apart(U64 x, U32 n) { U8 bytes[16] = {}; for (U32 i = 0; i < 9; ++i) bytes[(n + 5 * i) % 16] = x >> i; return bytes[x % 16]; }
)";
}

std::string random_function_body(std::uint64_t seed) { return Writer(seed).body(); }

}  // namespace lastbit::test
