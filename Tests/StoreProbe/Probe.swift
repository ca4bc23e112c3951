import Foundation
import Primitives
import SecureStorage
import StoreTestSupport

enum Probe {
  struct Failure: Error {
    let reason: String

    init(_ reason: String) { self.reason = reason }
  }

  static func open(credentials: Credentials = Credentials()) throws -> SecureStore {
    var options = StoreOptions(credentials: credentials, wait: .seconds(100))
    options.tuning = .tiny
    options.tuning.backgroundWriteBytes = 1
    return try SecureStore.open(
      at: URL(filePath: "store"), keyFile: URL(filePath: "keys/store.key"), options: options)
  }

  static func using(_ work: (SecureStore) throws -> Void) throws {
    let store = try open()
    try work(store)
    try store.close()
  }

  /// Unbuffered, so that a line that was said survives a kill.
  static func say(_ line: some CustomStringConvertible) {
    FileHandle.standardOutput.write(Data("\(line)\n".utf8))
  }

  /// Says the word, and waits for a line on stdin.
  static func pause(saying word: String) {
    say(word)
    _ = readLine()
  }

  static func end(with error: any Error) -> Never {
    FileHandle.standardError.write(Data("\(error)\n".utf8))
    _exit(1)
  }

  /// Threads on two handles count, transfer, stream, watch, rotate and erase, while a third handle comes and goes.
  static func runEverythingAtOnce(rounds: Int) throws {
    let stores = try [open(), open()]
    var jobs: [@Sendable () throws -> Void] = stores.flatMap { store -> [@Sendable () throws -> Void] in
      [
        { try store.addToCounter(times: rounds) }, { try store.addToCounter(times: rounds) },
        { for _ in 0..<rounds { _ = try store.transfer() } },
        { try store.watchAccounts(untilTransfer: 2 * rounds) },
      ]
    }
    jobs.append { for _ in 0..<2 { try stores[0].rotate() } }
    jobs.append { for round in 0..<rounds / 4 { try stores[1].rewriteBatch(round: round) } }
    jobs.append {
      for round in 0..<rounds / 4 {
        try using { store in
          try store.save(round, forKey: "passing")
          try store.erase(keys: ["passing"])
        }
      }
    }
    let group = DispatchGroup()
    for job in jobs {
      group.enter()
      Thread.detachNewThread {
        do { try job() } catch { end(with: error) }
        group.leave()
      }
    }
    group.wait()
    for store in stores { try store.close() }
  }

  /// Tasks save and load while another locks and unlocks. Says the keys whose saves returned.
  static func lockUnderTasks(rounds: Int) async throws {
    let store = try open()
    try await withThrowingTaskGroup(of: Void.self) { group in
      for task in 0..<8 {
        group.addTask {
          for round in 0..<rounds {
            let key = "task.\(task).\(round)"
            do {
              try await store.save(round, forKey: key)
              say(key)
              guard try await store.load(Int.self, forKey: key) == round else {
                throw Failure("\(key) is lost.")
              }
              if round % 4 == task { try await store.lock() }
            } catch  where error.has(.locked) {}
            try await store.unlock()
          }
        }
      }
      try await group.waitForAll()
    }
    try await store.close()
  }

  /// Uses every kind of key, on several threads, and pauses before and after giving them up.
  static func useKeys(thenLock: Bool) async throws {
    let store = try open(credentials: Credentials(askPassphrase: readPassphrase))
    try await store.transaction { for number in 0..<40 { try $0.save(number, forKey: "\(number)") } }
    try await store.rotate()
    try await store.save(1, forKey: "last")
    _ = try await store.verify()
    pause(saying: "open")
    if thenLock { try await store.lock() } else { try await store.close() }
    pause(saying: "shut")
    withExtendedLifetime(store) {}
  }

  @Sendable private static func readPassphrase() throws -> Secret {
    let file = try InputFile(path: "passphrase")
    return try Secret(count: file.size ?? 0) { _ = try file.read(into: $0) }
  }
}
