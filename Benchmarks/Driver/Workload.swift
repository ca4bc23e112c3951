import Foundation
import SecureStorage

/// The keys and documents of one measurement. `workload.py` derives the same keys for SQLCipher.
struct Workload: Sendable {
  let directory: URL
  let documents: [Data]
  /// How many records the store holds before the work.
  let stored: Int
  let operations: Int

  func open() throws -> SecureStore {
    try SecureStore.open(
      at: directory.appending(path: "store"), keyFile: directory.appending(path: "keys/store.key"),
      createIfMissing: true)
  }

  /// Distinct, and scattered over the key space.
  func key(_ index: Int) -> String { "Patient/" + String(index * 2_654_435_761 % (1 << 32), radix: 16) }

  func document(_ index: Int) -> Data { documents[index % documents.count] }

  var newKeys: [String] { (stored..<stored + operations).map(key) }

  var storedKeys: [String] { (0..<operations).map { key($0 * 2_246_822_519 % (1 << 32) % stored) } }

  /// Times opening the store, the work and closing it, so that checkpoints and clean-up count.
  func secondsEach(_ work: (SecureStore) throws -> Void) throws -> Double {
    let stopwatch = Stopwatch()
    let store = try open()
    try work(store)
    try store.close()
    return stopwatch.seconds / Double(operations)
  }

  func secondsEach(_ work: (SecureStore) async throws -> Void) async throws -> Double {
    let stopwatch = Stopwatch()
    let store = try open()
    try await work(store)
    try await store.close()
    return stopwatch.seconds / Double(operations)
  }
}

struct Stopwatch {
  private let start: ContinuousClock.Instant = .now

  var seconds: Double { (.now - start) / .seconds(1) }
}

/// A measurement did not get the result that it timed.
struct WrongResult: Error {}

func require(_ condition: Bool) throws {
  guard condition else { throw WrongResult() }
}
