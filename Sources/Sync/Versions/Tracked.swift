import Formats

/// What the catalog holds for a record or an account that is shared.
///
/// The content of a version is the record itself, unless the version lost a conflict with other content:
/// then it is kept in an entity of its own.
struct Tracked {
  let set: VersionSet
  /// The record's revision when `set` was last true of it; 0 if it was absent.
  let revision: UInt64

  var encoded: Bytes {
    var bytes = Bytes()
    bytes.append(integer: revision)
    return bytes + set.json
  }
}

extension Tracked {
  init(decoding bytes: Bytes) throws {
    var reader = ByteReader(bytes)
    guard let revision = try? reader.integer(UInt64.self),
      let set = VersionSet(JSONValue(trusted: Bytes(bytes.dropFirst(reader.offset))))
    else { throw StoreError.syncStateDamaged }
    self.init(set: set, revision: revision)
  }
}
