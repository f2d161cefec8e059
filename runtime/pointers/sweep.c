// Gives back the tags of memory that is no longer mapped.
//
// Much memory is unmapped where no hardened code sees it: by free, by dlclose,
// at a thread's end. So the kernel is asked about each page, with an mremap
// that changes nothing.
//
// Another thread may map the page again, and store a pointer there, just after
// the kernel has answered. So a leaf is first marked, and then the kernel is
// asked. Whoever needs a marked leaf takes the mark off, and the leaf stays.

#include "pointers/leaves.h"

#include "system.h"

enum {
  // A store of so few slabs is left alone.
  SMALL_STORE = 8,
  // How many mapped pages a search passes before a slab of leaves is added.
  // That is more than the slab can serve, so the search keeps up with the
  // growth.
  PAGES_PER_SLAB = 512,
  STEPS_PER_SLAB = 32 * PAGES_PER_SLAB,
};

static const uintptr_t address_mask = (UINT64_C(1) << ADDRESS_BITS) - 1;

struct leaf *__hauberk_keep_leaf(leaf_link *link) {
  return (struct leaf *)(atomic_fetch_and(link, (intptr_t)address_mask) &
                         address_mask);
}

// Any other error, such as a sandbox's, keeps the tags. Valgrind would crash.
static bool is_unmapped(uintptr_t page) {
  return !is_valgrind() && SYSCALL(SYS_mremap, page & -page_size(), LEAF_BYTES,
                                   LEAF_BYTES, 0) == -EFAULT;
}

static void free_leaf(struct store *store, struct leaf *leaf) {
  for (size_t index = CHUNK_ENTRIES; index < LEAF_PLACES;
       index += CHUNK_ENTRIES)
    if (leaf->chunks[index / CHUNK_ENTRIES])
      __hauberk_return_block(&store->chunks, entry_at(leaf, index),
                             CHUNK_BYTES);
  __hauberk_return_block(&store->leaves, leaf, sizeof *leaf);
}

// Each mark differs, so that nobody takes another's later mark for their own.
static void free_if_unmapped(struct store *store, leaf_link *link,
                             uintptr_t page) {
  intptr_t leaf = *link;
  if (leaf <= 0)
    return;
  intptr_t marked = INTPTR_MIN | (intptr_t)(store->sweeps++ << ADDRESS_BITS);
  marked |= leaf;
  if (!atomic_compare_exchange_strong(link, &(intptr_t){leaf}, marked))
    return;
  intptr_t outcome = is_unmapped(page) ? 0 : leaf;
  if (atomic_compare_exchange_strong(link, &marked, outcome) && !outcome)
    free_leaf(store, (struct leaf *)leaf);
}

static bool has_leaf(struct region *region, uintptr_t page) {
  return *link_in(region, page) || *link_in(region, page + WORD);
}

static void sweep_page(struct store *store, struct region *region,
                       uintptr_t page) {
  free_if_unmapped(store, link_in(region, page), page);
  free_if_unmapped(store, link_in(region, page + WORD), page);
}

// Threads that come here together may repeat or skip some pages.
void __hauberk_sweep_some(void) {
  struct store *store = the_store();
  if (store->leaves.slabs + store->chunks.slabs < SMALL_STORE ||
      store->is_rescuing)
    return;
  struct region *region = store->swept_region;
  size_t done = store->swept_pages, mapped = 0;
  bool has_wrapped = false;
  for (size_t step = 0; step < STEPS_PER_SLAB && mapped < PAGES_PER_SLAB;
       ++step) {
    if (!region || done >= REGION_PAGES) {
      region = region ? region->older : NULL;
      done = 0;
    }
    if (!region && has_wrapped)
      break;
    if (!region) {
      has_wrapped = true;
      region = store->regions;
      continue;
    }
    uintptr_t page =
        (region->key << REGION_SHIFT & address_mask) + done * LEAF_BYTES;
    if (!(region->stretches >> page % REGION_BYTES / STRETCH_BYTES & 1)) {
      done = (done | (STRETCH_BYTES / LEAF_BYTES - 1)) + 1;
      continue;
    }
    ++done;
    if (!has_leaf(region, page))
      continue;
    if (is_unmapped(page))
      sweep_page(store, region, page);
    else
      ++mapped;
  }
  store->swept_region = region;
  store->swept_pages = done;
}

// The other planes are left to the search above.
void __hauberk_unmapped(void *start, size_t size) {
  struct store *store = the_store();
  uintptr_t lowest = untagged((uintptr_t)start) & -LEAF_BYTES;
  if (!size || (lowest | size) >> ADDRESS_BITS || store->is_rescuing)
    return;
  uintptr_t highest = untagged((uintptr_t)start) + size - 1, page = lowest;
  struct region *region = seek_page(store, &page, lowest, highest, false);
  if (!region || !is_unmapped(page))
    return;
  for (; region; region = seek_page(store, &page, lowest, highest, false)) {
    sweep_page(store, region, page);
    page += LEAF_BYTES;
  }
}
