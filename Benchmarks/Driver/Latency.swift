import Foundation
import SecureStorage

// Each gives the seconds, in rising order, of single overwrites and gets taken in turn.
extension Workload {
  func timesAcrossCheckpoints() throws -> [Double] {
    let store = try open()
    defer { try? store.close() }
    return try storedKeys.flatMap { try timeOperations(on: $0, in: store) }.sorted()
  }

  func timesDuringRotation() throws -> [Double] {
    let store = try open()
    defer { try? store.close() }
    let generation = try store.status().keyGeneration
    let rotation = DispatchGroup()
    DispatchQueue(label: "rotation").async(group: rotation) { _ = try? store.rotate() }
    let keys = storedKeys
    var times: [Double] = []
    while rotation.wait(timeout: .now()) == .timedOut {
      times += try timeOperations(on: keys[times.count % keys.count], in: store)
    }
    try require(store.status().rotation == .idle && store.status().keyGeneration > generation)
    return times.sorted()
  }

  private func timeOperations(on key: String, in store: SecureStore) throws -> [Double] {
    let writing = Stopwatch()
    try store.saveJSON(document(0), forKey: key)
    let (written, reading) = (writing.seconds, Stopwatch())
    try require(store.loadJSON(forKey: key) != nil)
    return [written, reading.seconds]
  }
}

extension [Double] {
  func quantile(_ share: Double) -> Double {
    isEmpty ? 0 : self[Swift.min(Int(Double(count) * share), count - 1)]
  }
}
