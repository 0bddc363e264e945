#pragma once

inline unsigned widen(unsigned short x) { return static_cast<unsigned>(x) << 16U; }
