// Checksums, hashes and generators.
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long u64;

u32 crc32(const u8 *data, u64 length) {
  u32 crc = ~0u;
  while (length--) {
    crc ^= *data++;
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (0xedb88320 & -(crc & 1));
  }
  return ~crc;
}

static u16 crc_table[256];
u16 crc16_by_table(const u8 *data, int length) {
  for (int i = 0; i < 256; i++) {
    u16 entry = i << 8;
    for (int bit = 0; bit < 8; bit++) entry = entry & 0x8000 ? entry << 1 ^ 0x1021 : entry << 1;
    crc_table[i] = entry;
  }
  u16 crc = 0xffff;
  for (int i = 0; i < length; i++) crc = crc << 8 ^ crc_table[crc >> 8 ^ data[i]];
  return crc;
}

u32 adler32(const u8 *begin, const u8 *end) {
  u32 low = 1, high = 0;
  for (; begin != end; begin++) high = (high + (low = (low + *begin) % 65521)) % 65521;
  return high << 16 | low;
}

u16 internet_checksum(const u16 *words, unsigned count) {
  u32 sum = 0;
  while (count--) sum += *words++;
  while (sum >> 16) sum = (sum & 0xffff) + (sum >> 16);
  return ~sum;
}

u64 fnv1a(const char *text) {
  u64 hash = 0xcbf29ce484222325;
  for (; *text; text++) hash = (hash ^ (u8)*text) * 0x100000001b3;
  return hash;
}

static u32 rotate(u32 value, int amount) { return value << (amount & 31) | value >> (-amount & 31); }

u32 hash_words(const void *key, u64 length, u32 seed) {
  for (u64 i = 0; i + 4 <= length; i += 4) {
    u32 word;
    __builtin_memcpy(&word, (const u8 *)key + i, 4);
    seed = rotate(seed ^ rotate(word * 0xcc9e2d51, 15), 13) * 5 + 0xe6546b64;
  }
  return seed ^ seed >> 16;
}

void encipher(u32 block[2], const u32 key[4]) {
  for (u32 round = 0, sum = 0; round < 32; round++) {
    block[0] += ((block[1] << 4 ^ block[1] >> 5) + block[1]) ^ (sum + key[sum & 3]);
    sum += 0x9e3779b9;
    block[1] += ((block[0] << 4 ^ block[0] >> 5) + block[0]) ^ (sum + key[sum >> 11 & 3]);
  }
}

u64 xorshift(u64 *state) {
  *state ^= *state << 13;
  *state ^= *state >> 7;
  return *state ^= *state << 17;
}

u32 power_modulo(u32 base, u32 exponent, u32 modulus) {
  u64 result = 1;
  for (u64 square = base; exponent; exponent >>= 1, square = square * square % modulus)
    if (exponent & 1) result = result * square % modulus;
  return result;
}

int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }
int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
