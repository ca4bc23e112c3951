import Foundation
import SecureStorage

/// A counter, and accounts that every transfer changes together while their sum stays zero.
extension SecureStore {
  private static let accounts = (0..<5).map { "account.\($0)" }

  func addToCounter(times: Int) throws {
    var added = 0
    while added < times {
      let record = try record(forKey: "counter")
      do {
        try save((record?.decode(Int.self) ?? 0) + 1, forKey: "counter", ifRevision: record?.revision ?? 0)
        added += 1
      } catch  where error.has(.revisionConflict) {}
    }
  }

  /// Returns how many transfers there have been. Some are large enough to be streamed.
  func transfer() throws -> Int {
    try transaction { transaction in
      let number = (try transaction.load(Int.self, forKey: "transfers") ?? 0) + 1
      let payees = Self.accounts.dropFirst().prefix(1 + number % 4)
      for (key, amount) in [(Self.accounts[0], -payees.count)] + payees.map({ ($0, 1) }) {
        try transaction.save((transaction.load(Int.self, forKey: key) ?? 0) + amount, forKey: key)
      }
      try transaction.save(number, forKey: "transfers")
      return number
    }
  }

  /// Reads until so many transfers are done, and throws at half a transfer, a step back or any alarm.
  func watchAccounts(untilTransfer goal: Int) throws {
    var seen = 0
    repeat {
      let number = try load(Int.self, forKey: "transfers") ?? 0
      guard number >= seen else { throw Probe.Failure("Transfer \(number) was read after \(seen).") }
      let sum = try snapshot { snapshot in
        try Self.accounts.reduce(0) { try $0 + (snapshot.load(Int.self, forKey: $1) ?? 0) }
      }
      guard sum == 0 else { throw Probe.Failure("Half a transfer was seen.") }
      if number / 8 > seen / 8, let problem = try verify().problems.first { throw problem.error }
      seen = number
      // These hold no file in place, so they race with the removal of replaced ones.
      for key in Self.accounts { _ = try loadJSON(forKey: key) }
      usleep(2000)
    } while seen < goal
  }

  /// Reads each record back while the second thread may still be writing it, over an earlier round's file.
  func rewriteBatch(round: Int) throws {
    try transaction { transaction in
      for number in 0..<24 {
        try transaction.save(round, forKey: "batch.\(number)")
        for earlier in [number / 2, number]
        where try transaction.load(Int.self, forKey: "batch.\(earlier)") != round {
          throw Probe.Failure("A transaction lost its own write.")
        }
      }
    }
  }

  func holdTransaction() throws {
    try transaction { transaction in
      for key in Self.accounts { try transaction.save(1, forKey: key) }
      Probe.pause(saying: "holding")
    }
  }
}
