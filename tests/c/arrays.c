// Sorting, searching, tables and strings.
static void swap(int *a, int *b) { int held = *a; *a = *b; *b = held; }

void insertion_sort(short *items, int count) {
  for (int i = 1; i < count; i++) {
    short item = items[i];
    int j = i;
    for (; j > 0 && items[j - 1] > item; j--) items[j] = items[j - 1];
    items[j] = item;
  }
}

void quicksort(int *items, long low, long high) {
  if (low >= high) return;
  long split = low;
  for (long i = low; i < high; i++)
    if (items[i] < items[high]) swap(&items[i], &items[split++]);
  swap(&items[split], &items[high]);
  quicksort(items, low, split - 1);
  quicksort(items, split + 1, high);
}

void counting_sort(unsigned char *items, unsigned count) {
  unsigned seen[256] = {0};
  for (unsigned i = 0; i < count; i++) seen[items[i]]++;
  for (int value = 0; value < 256; value++)
    while (seen[value]--) *items++ = value;
}

int binary_search(const long *items, int count, long sought) {
  for (int low = 0, high = count - 1; low <= high;) {
    int middle = low + (high - low) / 2;
    if (items[middle] == sought) return middle;
    if (items[middle] < sought) low = middle + 1; else high = middle - 1;
  }
  return -1;
}

void multiply(int n, const int *left, const int *right, int *product) {
  for (int i = 0; i < n * n; i++) {
    product[i] = 0;
    for (int k = 0; k < n; k++) product[i] += left[i / n * n + k] * right[k * n + i % n];
  }
}

long sum_rows(int **rows, int height, int width) {
  long sum = 0;
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) sum += rows[y][x];
  return sum;
}

int days_in(int month, int year) {
  static const char days[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  return days[month] + (month == 1 && year % 4 == 0 && (year % 100 || year % 400 == 0));
}

const char *direction(int code) {
  switch (code) {
    case 0: return "north";
    case 1: return "east";
    case 2: return "south";
    case 3: return "west";
    default: return "";
  }
}

int evaluate(const unsigned char *code, int length) {
  unsigned top = 1, below = 0;
  for (int i = 0; i < length; i++) switch (code[i] & 7) {
    case 0: top += below; break;
    case 1: top *= code[i]; break;
    case 2: below = top; break;
    case 3: top ^= top >> 3; break;
    case 4: i++; break;
    case 6: return -top;
  }
  return top;
}

int parse_integer(const char *text) {
  while (*text == ' ') text++;
  int sign = *text == '-' ? (text++, -1) : 1, value = 0;
  for (; *text >= '0' && *text <= '9'; text++) value = value * 10 + *text - '0';
  return sign * value;
}

char *format_hex(unsigned long value, char *end) {
  *--end = 0;
  do *--end = "0123456789abcdef"[value & 15]; while (value >>= 4);
  return end;
}

const char *find(const char *text, const char *word) {
  unsigned long length = __builtin_strlen(word);
  for (; __builtin_strlen(text) >= length && *text; text++)
    if (!__builtin_memcmp(text, word, length)) return text;
  return 0;
}

unsigned long copy_upper(char *restrict to, const char *restrict from) {
  char *start = to;
  for (; *from; from++) *to++ = *from >= 'a' && *from <= 'z' ? *from - 32 : *from;
  *to = 0;
  return to - start;
}
