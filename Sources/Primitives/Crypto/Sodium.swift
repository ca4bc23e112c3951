import CLinux
import CSodium
import FoundationEssentials

/// What every use of libsodium needs before and after it.
enum Sodium {
  private static let started: Bool = sodium_init() >= 0

  /// Selects the fastest implementations. Hashes and random bytes work even if this fails.
  static func start() { _ = started }

  static func requireStarted() throws {
    guard started else {
      throw StoreError(.systemFailure, "libsodium could not start.", hint: "Reinstall the libsodium package.")
    }
  }

  /// Runs a call that handles a key, then clears the copies that it left on the stack and in registers.
  @inline(never)
  static func scrubbing<Result>(stackBytes: Int = 8192, _ body: () throws -> Result) rethrows -> Result {
    defer {
      // Registers go first, since the dynamic linker saves them on the stack when it binds a call.
      clinux_clear_vector_registers()
      sodium_stackzero(stackBytes)
    }
    return try body()
  }

  /// Stands in for the address of an empty buffer, which libsodium wants to be non-null.
  nonisolated(unsafe) static let emptyBuffer: UnsafeMutablePointer<UInt8> = .allocate(capacity: 1)
}

extension UnsafeRawBufferPointer {
  var start: UnsafePointer<UInt8> {
    baseAddress?.assumingMemoryBound(to: UInt8.self) ?? UnsafePointer(Sodium.emptyBuffer)
  }
}

extension UnsafeMutableRawBufferPointer {
  var start: UnsafeMutablePointer<UInt8> {
    baseAddress?.assumingMemoryBound(to: UInt8.self) ?? Sodium.emptyBuffer
  }

  /// Zeroes the bytes in a way that the compiler cannot drop.
  package func wipe() { sodium_memzero(start, count) }
}

package enum Random {
  package static func bytes(_ count: Int) -> Bytes {
    Bytes(unsafeUninitializedCapacity: count) { buffer, filled in
      fill(UnsafeMutableRawBufferPointer(start: buffer.baseAddress, count: count))
      filled = count
    }
  }

  /// Version 4. Foundation's own reads a device file for each.
  package static func uuid() -> UUID {
    var id: uuid_t = (0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
    withUnsafeMutableBytes(of: &id, fill)
    (id.6, id.8) = (id.6 & 0x0F | 0x40, id.8 & 0x3F | 0x80)
    return UUID(uuid: id)
  }

  package static func fill(_ buffer: UnsafeMutableRawBufferPointer) {
    Sodium.start()
    randombytes_buf(buffer.start, buffer.count)
  }
}
