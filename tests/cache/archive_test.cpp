#include "cache/archive.h"

#include "cache_testing.h"

namespace graphc::cache {
namespace {

using testing::contains;

std::vector<EntryId> ids_in(Store store) {
  std::vector<EntryId> ids;
  for (const StoredEntry& stored : store.list().entries) ids.push_back(stored.id);
  return ids;
}

/// An export of three entries.
struct Exported {
  Exported() {
    for (int number = 0; number < 3; ++number) source.open().put(sample_entry(number));
  }

  Transferred write() {
    Store store = source.store();
    return export_archive(store, path);
  }

  Transferred import_into(CacheFolder& folder) const {
    Store store = folder.store();
    return import_archive(store, path);
  }

  CacheFolder source;
  std::string path = source.scratch / "archive";
};

TEST_CASE_METHOD(Exported, "an archive carries the entries and their order of use") {
  source.open().get_local(sample_entry(0).id);
  CHECK(write().entries == 3);
  CacheFolder target;
  CHECK(import_into(target).entries == 3);
  CHECK(ids_in(target.store()) ==
        std::vector{sample_entry(1).id, sample_entry(2).id, sample_entry(0).id});
  CHECK(target.open().get_local(sample_entry(1).id) == sample_entry(1));
}

TEST_CASE_METHOD(Exported, "an export leaves out notes, damage and other versions") {
  source.open().put({{Kind::note, digest_of("note")}, {}});
  write_file_atomically(source.path_of(sample_entry(0)), "damaged");
  write_file_atomically(source.path_of(sample_entry(1)), seal_as_version_2(sample_entry(1)));
  const Transferred exported = write();
  CHECK(exported.damaged == 1);
  CHECK(exported.skipped == 1);
  CacheFolder target;
  import_into(target);
  CHECK(ids_in(target.store()) == std::vector{sample_entry(2).id});
}

TEST_CASE_METHOD(Exported, "an import keeps to the limit") {
  write();
  CacheFolder target;
  target.options.max_bytes = seal(sample_entry(0)).size() * 5 / 2;
  import_into(target);
  CHECK(ids_in(target.store()) == std::vector{sample_entry(1).id, sample_entry(2).id});
}

TEST_CASE_METHOD(Exported,
                 "an archive cut at any length is refused, and any flipped byte is seen") {
  write();
  const std::string whole = read_file(path);
  CacheFolder target;
  for (size_t place = 0; place < whole.size(); ++place) {
    CAPTURE(place);
    overwrite(path, whole.substr(0, place));
    REQUIRE_THROWS_AS(import_into(target), InputError);

    std::string flipped = whole;
    flipped[place] ^= 0x40;
    overwrite(path, flipped);
    try {
      const int damaged = import_into(target).damaged;
      REQUIRE(damaged > 0);
    } catch (const InputError& error) {
      REQUIRE_THAT(error.what(), contains(path));
    }
  }
  for (int number = 0; number < 3; ++number) {
    CHECK(target.open().get_local(sample_entry(number).id) == sample_entry(number));
  }
}

}  // namespace
}  // namespace graphc::cache
