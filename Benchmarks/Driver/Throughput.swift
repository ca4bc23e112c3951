import Foundation
import SecureStorage

// Each gives seconds per operation.
extension Workload {
  func bulkImport() throws -> Double {
    try secondsEach { store in
      try store.transaction { transaction in
        for index in 0..<operations { try transaction.saveJSON(document(index), forKey: key(index)) }
      }
    }
  }

  func put(_ keys: [String]) throws -> Double {
    try secondsEach { store in
      for (index, key) in keys.enumerated() { try store.saveJSON(document(index + 1), forKey: key) }
    }
  }

  func putFromTasks() async throws -> Double {
    let keys = newKeys
    return try await secondsEach { store in
      try await withThrowingDiscardingTaskGroup { group in
        for task in 0..<16 {
          group.addTask {
            for index in stride(from: task, to: keys.count, by: 16) {
              try await store.saveJSON(document(index), forKey: keys[index])
            }
          }
        }
      }
    }
  }

  func get() throws -> Double {
    let keys = storedKeys
    return try secondsEach { store in for key in keys { try require(store.loadJSON(forKey: key) != nil) } }
  }

  func getAsync() async throws -> Double {
    let keys = storedKeys
    return try await secondsEach { store in
      for key in keys { try require(await store.loadJSON(forKey: key) != nil) }
    }
  }

  func putValues() throws -> Double {
    let values = try documents.map { try JSONDecoder().decode(Visit.self, from: $0) }
    let keys = storedKeys
    return try secondsEach { store in
      for (index, key) in keys.enumerated() { try store.save(values[index % values.count], forKey: key) }
    }
  }

  func getValues() throws -> Double {
    let keys = storedKeys
    return try secondsEach { store in
      for key in keys { try require(store.load(Visit.self, forKey: key) != nil) }
    }
  }

  func rotate() throws -> Double { try secondsEach { try require($0.rotate().resealed >= stored) } }

  func verify() throws -> Double { try secondsEach { try require($0.verify().isSound) } }

  func find(byIndex: Bool) throws -> Double {
    let store = try open()
    try store.saveJSON(Data(#"{"id":"needle"}"#.utf8), forKey: "Patient/needle")
    if byIndex { try store.addIndex(Index("by-id", prefix: "Patient/", field: "id")) }
    try store.close()
    return try secondsEach { store in
      for _ in 0..<operations {
        try require(store.find(withPrefix: "Patient/", where: [Filter("id", .equal, "needle")]).count == 1)
      }
    }
  }

  func openAndClose() throws -> Double {
    let stopwatch = Stopwatch()
    for key in storedKeys {
      let store = try open()
      try require(store.exists(forKey: key))
      try store.close()
    }
    return stopwatch.seconds / Double(operations)
  }

  func listTen() throws -> Double {
    // Far enough from the end of the key space that ten keys follow.
    let keys = storedKeys.map { $0 < "Patient/f" ? $0 : "Patient/" }
    return try secondsEach { store in
      for key in keys { try require(store.keys(withPrefix: "Patient/", after: key, limit: 10).count == 10) }
    }
  }
}

/// The shape of the documents that `workload.py` writes.
struct Visit: Codable {
  struct Observation: Codable {
    let system: String
    let code: String
    let value: Double
    let note: String
  }

  let id: String
  let status: String
  let observations: [Observation]
  let summary: String
}
