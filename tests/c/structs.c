// Bit-fields, structs by value and by pointer, lists and trees.
struct header { unsigned version : 4, length : 4, service : 6; int offset : 13; _Bool last : 1; };
struct point { int x, y; };
struct span { long start; char kind; };
struct box { long low[3], high[3]; };
struct __attribute__((packed)) record { char tag; int value; short check; };
struct node { int key; struct node *next; };
struct tree { struct tree *left, *right; long key; };
struct ring { unsigned char *slots; unsigned capacity, head, count; };
struct table { unsigned keys[16]; short values[16]; };
union word { unsigned whole; unsigned char bytes[4]; };

struct header make_header(int version, int offset) {
  struct header header;
  header.version = version, header.length = 5, header.service = 0;
  header.offset = offset, header.last = offset < 0;
  return header;
}
int advance(struct header *header, int step) { return header->last ? -1 : (header->offset += step); }
struct point midpoint(struct point a, struct point b) { return (struct point){(a.x + b.x) / 2, (a.y + b.y) / 2}; }
struct span shift(struct span span, int by) { span.start += by; span.kind ^= 1; return span; }
struct box grow(struct box box, long by) {
  for (int i = 0; i < 3; i++) box.low[i] -= by, box.high[i] += by;
  return box;
}
void seal(struct record *records, int count) {
  for (int i = 0; i < count; i++) records[i].check = records[i].tag ^ records[i].value >> 9;
}
unsigned swap_ends(unsigned value) {
  union word in = {value}, out = in;
  out.bytes[0] = in.bytes[3], out.bytes[3] = in.bytes[0];
  return out.whole;
}

unsigned sum_list(const struct node *node) {
  unsigned sum = 0;
  for (; node; node = node->next) sum += node->key;
  return sum;
}
struct node *reverse(struct node *node) {
  struct node *done = 0;
  while (node) {
    struct node *next = node->next;
    node->next = done, done = node, node = next;
  }
  return done;
}
void insert_sorted(struct node **link, struct node *node) {
  while (*link && (*link)->key < node->key) link = &(*link)->next;
  node->next = *link, *link = node;
}
int height(const struct tree *tree) {
  if (!tree) return 0;
  int left = height(tree->left), right = height(tree->right);
  return 1 + (left > right ? left : right);
}

_Bool push(struct ring *ring, unsigned char byte) {
  if (ring->count >= ring->capacity) return 0;
  ring->slots[(ring->head + ring->count++) % ring->capacity] = byte;
  return 1;
}
short *look_up(struct table *table, unsigned key) {
  for (unsigned probe = 0; probe < 16; probe++) {
    unsigned slot = (key * 2654435761u >> 28) + probe & 15;
    if (table->keys[slot] == key || !table->keys[slot]) return &table->values[slot];
  }
  return 0;
}

static struct { long total; int calls, largest; } statistics = {0, 0, -1};
long observe(int value) {
  statistics.calls++;
  if (value > statistics.largest) statistics.largest = value;
  return (statistics.total += value) / statistics.calls;
}
long weigh(char a, short b, int c, long d, unsigned char e, unsigned short f, unsigned g, _Bool h, signed char i, short j) {
  return h ? a * b + (long)c * e - f : (d & g) + i * j;
}
