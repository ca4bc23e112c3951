import FoundationEssentials
import Primitives

/// One generation of a store's master key. Each rotation adds the next.
package struct KeyGeneration: Sendable, Hashable {
  /// Counted from 1.
  package let number: UInt32
  /// When the key was made or imported.
  package let createdAt: Date
}

/// Every master key that a key file holds, oldest first: what is sealed to each slot.
struct Generations: Sendable {
  struct Entry: Sendable {
    let generation: KeyGeneration
    let key: MasterKey
  }

  static let maximumCount: Int = 1024

  private(set) var retired: [Entry] = []
  private(set) var newest: Entry

  var all: [Entry] { retired + [newest] }

  init(first key: MasterKey, at date: Date) {
    newest = Entry(generation: KeyGeneration(number: 1, createdAt: date), key: key)
  }

  init(decoding plaintext: Secret) throws {
    var reader = SecretReader(plaintext)
    newest = try Self.readEntry(&reader, after: 0)
    while !reader.isAtEnd {
      guard retired.count + 1 < Self.maximumCount else { throw KeyFileDefect.altered }
      retired.append(newest)
      newest = try Self.readEntry(&reader, after: newest.generation.number)
    }
  }

  func encoded() throws -> Secret {
    try Secret(
      joining: all.flatMap { entry in
        var fields = Bytes()
        fields.append(integer: entry.generation.number)
        fields.append(integer: entry.generation.createdAt.milliseconds)
        return [try Secret(bytes: fields), entry.key.secret]
      })
  }

  subscript(number: UInt32) -> MasterKey? {
    newest.generation.number == number ? newest.key : retired.first { $0.generation.number == number }?.key
  }

  mutating func add(_ key: MasterKey, at date: Date) throws {
    guard retired.count + 1 < Self.maximumCount, newest.generation.number < .max else {
      throw StoreError(
        .limitExceeded, "A key file holds at most 1,024 generations of the master key.",
        hint: "Forget the retired ones.", remedies: [.forgetRetiredKeys])
    }
    retired.append(newest)
    newest = Entry(generation: KeyGeneration(number: newest.generation.number + 1, createdAt: date), key: key)
  }

  mutating func forget(_ numbers: Set<UInt32>) throws {
    guard !numbers.contains(newest.generation.number) else {
      throw StoreError(
        .invalidArgument, "The newest master key cannot be forgotten.",
        hint: "Rotate the key to retire it first.", remedies: [.rotate])
    }
    retired.removeAll { numbers.contains($0.generation.number) }
  }

  /// False if one number stands for different keys, as after two copies were rotated apart.
  func agrees(with other: Generations) -> Bool {
    all.allSatisfy { other[$0.generation.number]?.secret.matches($0.key.secret) ?? true }
  }

  private static func readEntry(_ reader: inout SecretReader, after previous: UInt32) throws -> Entry {
    let generation = KeyGeneration(
      number: try reader.integer(), createdAt: try reader.time())
    guard generation.number > previous else { throw KeyFileDefect.altered }
    return Entry(generation: generation, key: try MasterKey(reader.secret(MasterKey.length)))
  }
}
