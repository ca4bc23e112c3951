/// The keys that an update's input has, and the records that differ from the store, in bounded memory.
///
/// Holding the changes back lets only the last record of a repeated key be written, or none if that one is
/// what the store has.
final class PendingUpdate {
  struct Change {
    let document: Bytes
    /// Where it is in the input.
    let place: String
  }

  private static let unchanged: Int = -1

  /// Of the records that are deleted if the input lacks them.
  let prefix: String?
  /// For each key, the number of its last change, or `unchanged`.
  private let latest: DigestTable = DigestTable()
  private let changes: SpooledQueue = SpooledQueue()
  private var changeCount: Int = 0
  private(set) var unchangedCount: Int = 0
  private(set) var hasKeyWithPrefix: Bool = false

  init(prefix: String?) throws { self.prefix = try prefix.map(RecordKey.normalizedPrefix) }

  /// The key must be normalised. True if it has come before.
  func add(_ key: String, change: Change?) throws -> Bool {
    if let prefix, key.utf8.starts(with: prefix.utf8) { hasKeyWithPrefix = true }
    let earlier = try latest.update(change == nil ? Self.unchanged : changeCount, for: Bytes(key.utf8))
    if earlier == Self.unchanged { unchangedCount -= 1 }
    if let change {
      var item = Bytes()
      for field in [Bytes(key.utf8), Bytes(change.place.utf8), change.document] {
        item.append(counted: field)
      }
      try changes.append(item)
      changeCount += 1
    } else {
      unchangedCount += 1
    }
    return earlier != nil
  }

  func contains(_ key: String) throws -> Bool { try latest.value(for: Bytes(key.utf8)) != nil }

  /// The last change of each key, in the input's order.
  func forEachChange(_ body: (String, Change) throws -> Void) throws {
    var number = 0
    while var item = try changes.next() {
      defer { number += 1 }
      try Cancellation.check()
      let (key, place, document) = try (item.counted(), item.counted(), item.counted())
      guard try latest.value(for: key) == number else { continue }
      try body(
        String(decoding: key, as: UTF8.self),
        Change(document: document, place: String(decoding: place, as: UTF8.self)))
    }
  }
}
