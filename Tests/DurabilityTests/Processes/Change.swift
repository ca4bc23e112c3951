import Foundation
import SecureStorage
import TestSupport
import Testing

/// A command that changes a store which holds `a` and `b`, and how to tell whether it has.
struct Change: Sendable, CustomTestStringConvertible {
  static let records: Records = ["a": Data("1".utf8), "b": Data("2".utf8)]

  static let all: [Change] = [
    Change("put a input", leaving: ["a": "3", "b": "2"]),
    Change("rm a b", leaving: [:]),
    Change("import lines", leaving: ["a": "1", "b": "2", "c": "3", "d": "4"]),
    Change("rotate") { try $0.status().keyGeneration > 1 && $0.status().rotation == .idle },
    Change("key rm passphrase --yes") { try $0.slots().count == 1 },
  ]

  let testDescription: String
  /// Throws if the store holds neither the old state nor the new.
  let isDone: @Sendable (SecureStore) throws -> Bool

  private init(_ command: String, leaving after: [String: String]) {
    testDescription = command
    isDone = { store in
      let found = try store.allRecords()
      let isDone = found == after.mapValues { Data($0.utf8) }
      try BrokenPromise.unless(isDone || found == Self.records, "The store holds part of the change.")
      return isDone
    }
  }

  private init(_ command: String, isDone: @escaping @Sendable (SecureStore) throws -> Bool) {
    testDescription = command
    self.isDone = { store in
      try BrokenPromise.unless(try store.allRecords() == Self.records, "The records have changed.")
      return try isDone(store)
    }
  }

  /// A runner with that store, and with the files that the commands read.
  static func runner() throws -> CommandRunner {
    let runner = try CommandRunner.withStore()
    try runner.use { store in
      for (key, json) in records { try store.saveJSON(json, forKey: key) }
      try store.addSlot(.passphrase(Secret("a passphrase"), cost: .cheapest))
    }
    try runner.write("input", "3")
    try runner.write("lines", #"{"key":"c","value":3}"# + "\n" + #"{"key":"d","value":4}"#)
    return runner
  }
}
