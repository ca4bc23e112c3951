import CSodium

/// Hands out memory that is kept out of core dumps, and wiped when it is given back. It is kept out of swap
/// too, up to `RLIMIT_MEMLOCK`: past that, libsodium gives unlocked memory without a word.
///
/// Each `sodium_malloc` costs several mappings and fails at about 16,000 live blocks, so keys and
/// other small secrets share blocks, a cell each.
final class GuardedMemory: Sendable {
  static let shared: GuardedMemory = GuardedMemory()

  private static let cellSize: Int = 64
  private static let blockSize: Int = 8192

  private let freeCells: Locked<[UnsafeMutableRawPointer]> = Locked([])

  /// Zero-filled.
  func allocate(_ count: Int) throws -> UnsafeMutableRawBufferPointer {
    guard count <= Self.cellSize else {
      return UnsafeMutableRawBufferPointer(start: try Self.allocateBlock(count), count: count)
    }
    return try freeCells.withLock { freeCells in
      if freeCells.isEmpty {
        let block = try Self.allocateBlock(Self.blockSize)
        freeCells = stride(from: 0, to: Self.blockSize, by: Self.cellSize).map { block + $0 }
      }
      return UnsafeMutableRawBufferPointer(start: freeCells.removeLast(), count: count)
    }
  }

  func release(_ memory: UnsafeMutableRawBufferPointer) {
    guard memory.count <= Self.cellSize else { return sodium_free(memory.baseAddress) }
    memory.wipe()
    if let cell = memory.baseAddress { freeCells.withLock { $0.append(cell) } }
  }

  private static func allocateBlock(_ count: Int) throws -> UnsafeMutableRawPointer {
    try Sodium.requireStarted()
    guard let block = sodium_malloc(count) else {
      throw StoreError(
        .systemFailure, "There is no guarded memory left for a secret.",
        hint: "Free some memory, or close stores that are no longer in use.")
    }
    sodium_memzero(block, count)
    return block
  }
}
