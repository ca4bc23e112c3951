import Foundation
import SecureStorage
import StoreTestSupport

// A program that embeds the library, for the tests that need whole processes: to race them, kill them,
// take their core image, or run them under the thread sanitizer. It uses ./store and ./keys/store.key.

let words = CommandLine.arguments.dropFirst()
let count = words.last.flatMap { Int($0) } ?? 0

do {
  switch words.first {
  case "count": try Probe.using { try $0.addToCounter(times: count) }
  case "transfer": try Probe.using { store in for _ in 0..<count { Probe.say(try store.transfer()) } }
  case "watch": try Probe.using { try $0.watchAccounts(untilTransfer: count) }
  case "hold": try Probe.using { try $0.holdTransaction() }
  case "threads": try Probe.runEverythingAtOnce(rounds: count)
  case "tasks": try await Probe.lockUnderTasks(rounds: count)
  case "lock", "close": try await Probe.useKeys(thenLock: words.first == "lock")
  default: throw Probe.Failure("There is no such scenario.")
  }
} catch {
  Probe.end(with: error)
}
