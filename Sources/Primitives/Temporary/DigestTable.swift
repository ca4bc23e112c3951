/// A number for each of any count of keys, in bounded memory.
///
/// It is a hash table with linear probing that moves to an unnamed file when it outgrows memory. It holds
/// 16 bytes of each key's hash, under a random salt that never leaves memory.
package final class DigestTable {
  private struct Slot {
    var digest: (UInt64, UInt64) = (0, 0)
    var value: Int = 0

    var isEmpty: Bool { digest == (0, 0) }
  }

  private static let slotLength: Int = MemoryLayout<Slot>.stride

  private let salt: Bytes = Random.bytes(32)
  private let memorySlots: Int
  private var slots: [Slot] = Array(repeating: Slot(), count: 64)
  /// Takes the place of `slots`.
  private var file: UnnamedFile?
  private var capacity: Int = 64
  private var count: Int = 0

  package init(memoryBytes: Int = 2 << 20) { memorySlots = memoryBytes / Self.slotLength }

  package func value(for key: Bytes) throws -> Int? {
    let slot = try find(digest(of: key)).slot
    return slot.isEmpty ? nil : slot.value
  }

  /// Returns the value that the key had before.
  @discardableResult
  package func update(_ value: Int, for key: Bytes) throws -> Int? {
    if count * 2 >= capacity { try grow() }
    let digest = digest(of: key)
    let (index, old) = try find(digest)
    try write(Slot(digest: digest, value: value), at: index)
    if old.isEmpty { count += 1 }
    return old.isEmpty ? nil : old.value
  }

  private func digest(of key: Bytes) -> (UInt64, UInt64) {
    SHA256.hash(salt, key).withUnsafeBytes {
      ($0.loadUnaligned(as: UInt64.self), $0.loadUnaligned(fromByteOffset: 8, as: UInt64.self) | 1)
    }
  }

  /// The slot that has the digest, or else the empty one where it belongs.
  private func find(_ digest: (UInt64, UInt64)) throws -> (index: Int, slot: Slot) {
    var index = Int(digest.0 % UInt64(capacity))
    while true {
      var slot = Slot()
      if let file {
        try withUnsafeMutableBytes(of: &slot) { try file.read(into: $0, at: index * Self.slotLength) }
      } else {
        slot = slots[index]
      }
      if slot.isEmpty || slot.digest == digest { return (index, slot) }
      index = (index + 1) % capacity
    }
  }

  private func write(_ slot: Slot, at index: Int) throws {
    guard let file else { return slots[index] = slot }
    try withUnsafeBytes(of: slot) { try file.write($0, at: index * Self.slotLength) }
  }

  private func grow() throws {
    var batch = slots
    let (oldFile, oldCapacity) = (file, capacity)
    // Moving a slot within a file costs two system calls, so a file grows in larger steps.
    let fitsMemory = capacity * 2 <= memorySlots
    file = fitsMemory ? nil : try UnnamedFile()
    capacity *= fitsMemory ? 2 : 4
    slots = Array(repeating: Slot(), count: fitsMemory ? capacity : 0)
    if oldFile != nil { batch = Array(repeating: Slot(), count: min(oldCapacity, 4096)) }
    for start in stride(from: 0, to: oldCapacity, by: batch.count) {
      try batch.withUnsafeMutableBytes { try oldFile?.read(into: $0, at: start * Self.slotLength) }
      for slot in batch where !slot.isEmpty { try write(slot, at: find(slot.digest).index) }
    }
  }
}
