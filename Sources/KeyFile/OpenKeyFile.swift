import Primitives

/// One version of the key file, opened, with the key pairs that can open later versions.
struct OpenKeyFile: Sendable {
  var contents: KeyFileContents
  /// By slot id: the slot that was opened, and those added since.
  var pairs: [String: BoxKeyPair]
  var checksum: Bytes = []

  var canOpenASlot: Bool { contents.members.contains { pairs[$0.slot.id] != nil } }

  /// The version now on disk, which must follow from this one.
  func advanced(to file: SealedKeyFile, path: String) throws -> OpenKeyFile {
    if file.checksum == checksum { return self }
    guard file.storeID == contents.storeID else {
      throw StoreError(
        .wrongKey, "The key file \(path) was replaced by another store's.",
        hint: "Put the right key file back.")
    }
    let outdated = StoreError(
      .keyOutdated, "The key file \(path) was replaced by an outdated copy.",
      hint: "Put the newest key file back.")
    guard file.serial > contents.serial else { throw outdated }
    guard let next = try open(file) else { throw StoreError.slotGone }
    guard next.generations.agrees(with: contents.generations),
      next.generations.newest.generation.number >= contents.generations.newest.generation.number
    else { throw outdated }
    return OpenKeyFile(contents: next, pairs: pairs, checksum: file.checksum)
  }

  /// Writes the contents, having read them back and opened them with each pair at hand.
  mutating func install(at place: KeyFileOnDisk, replacing: Bool) throws {
    pairs = pairs.filter { id, _ in contents.members.contains { $0.slot.id == id } }
    let image = try contents.sealed()
    let expected = try SealedKeyFile(parsing: image).checksum
    let keys = try contents.generations.encoded()
    try place.install(image, storeID: contents.storeID, replacing: replacing) { written in
      guard written.checksum == expected else { throw KeyFileDefect.altered }
      for entry in written.entries {
        guard let pair = pairs[entry.stored.slot.id] else { continue }
        let opened = try KeyFileContents(opening: written, at: entry, with: pair)
        guard try opened.generations.encoded().matches(keys) else { throw KeyFileDefect.altered }
      }
    }
    checksum = expected
  }

  private func open(_ file: SealedKeyFile) throws -> KeyFileContents? {
    for entry in file.entries {
      if let pair = pairs[entry.stored.slot.id] {
        return try KeyFileContents(opening: file, at: entry, with: pair)
      }
    }
    return nil
  }
}
