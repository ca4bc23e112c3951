import Foundation
import SecureStorage
import TestSupport
import Testing

/// strace makes each write, sync and rename of the real binary fail in turn, or sends a signal at it.
struct FailedCallTests {
  private static let calls = "pwrite64,ftruncate,fsync,fdatasync,syncfs,renameat,renameat2,linkat"
  private static let errors = [("ENOSPC", "No space left on device"), ("EIO", "Input/output error")]

  /// Runs `command` once for each of its calls, each time from the files that the runner holds now.
  private func inject(
    _ fault: String, into command: String, of runner: CommandRunner, check: (Outcome) throws -> Void
  ) throws {
    let template = try Scratch()
    try runner.script(#"cp -a . "$1""#, template.url.path).requireSuccess()
    func run(_ option: String) throws -> (outcome: Outcome, trace: [Substring]) {
      let outcome = try runner.script(
        #"rm -rf ./*; cp -a "$1"/. .; exec strace -o trace -e trace=$2 $3 secstore $4"#,
        template.url.path, Self.calls, option, command)
      return (
        outcome, try String(contentsOf: runner.scratch["trace"], encoding: .utf8).split(separator: "\n")
      )
    }
    let plain = try run("")
    try plain.outcome.requireSuccess()
    let calls = plain.trace.filter { $0.contains("(") }.map { $0.prefix { $0 != "(" } }
    try #require(calls.count > 5)
    for (index, call) in calls.enumerated() {
      let (outcome, trace) = try run("-einject=\(call):\(fault):when=\(calls[...index].count { $0 == call })")
      do {
        try BrokenPromise.unless(
          trace.contains { $0.hasSuffix("(INJECTED)") || $0.contains("SIG") }, "The fault was not injected.")
        try check(outcome)
      } catch {
        Issue.record("With \(fault) at call \(index), \(call), of `\(command)`: \(error) \(outcome)")
      }
    }
    try runner.script(#"rm -rf ./*; cp -a "$1"/. ."#, template.url.path).requireSuccess()
  }

  private func requireSuccessOrCause(_ outcome: Outcome, _ cause: String) throws {
    try BrokenPromise.unless(
      outcome.status == 0 || (outcome.status == 1 && outcome.errors.contains(cause)),
      "The cause is not named.")
  }

  @Test(arguments: Change.all) func aFailedCallLeavesTheOldStateOrSaysThatItMayNot(change: Change) throws {
    let runner = try Change.runner()
    for (name, cause) in Self.errors {
      try inject("error=\(name)", into: change.testDescription, of: runner) { outcome in
        try requireSuccessOrCause(outcome, cause)
        let isInDoubt = outcome.status == 1 && outcome.errors.contains("either whole or absent")
        let isDone = try runner.use(change.isDone)
        let isSaidToBeDone = outcome.status == 0 || outcome.errors.contains("The key file was changed")
        try BrokenPromise.unless(isInDoubt || isDone == isSaidToBeDone, "The status is untrue.")
        try runner.requireTidy()
      }
    }
  }

  @Test(arguments: Change.all) func aKillLeavesTheOldStateOrTheNewAndARetryWorks(change: Change) throws {
    let runner = try Change.runner()
    try inject("signal=KILL", into: change.testDescription, of: runner) { _ in
      if try !runner.use(change.isDone) {
        try runner.run(change.testDescription.split(separator: " ").map(String.init)).requireSuccess()
        try BrokenPromise.unless(try runner.use(change.isDone), "The retry did nothing.")
      }
      try runner.requireTidy()
    }
  }

  @Test(arguments: Change.all) func ctrlCLeavesNoDebris(change: Change) throws {
    let runner = try Change.runner()
    try inject("signal=INT", into: change.testDescription, of: runner) { outcome in
      try runner.requireTidy()
      let isDone = try runner.use(readOnly: true, change.isDone)
      try BrokenPromise.unless(isDone || outcome.status == 128 + SIGINT, "The status is untrue.")
    }
  }

  @Test(arguments: ["error=ENOSPC", "error=EIO", "signal=KILL", "signal=INT"])
  func anInitThatWentWrongIsWholeOrCanBeRepeated(fault: String) throws {
    let runner = try CommandRunner()
    try inject(fault, into: "init", of: runner) { outcome in
      if let cause = Self.errors.first(where: { fault.hasSuffix($0.0) })?.1 {
        try requireSuccessOrCause(outcome, cause)
      }
      try SecureStore.open(at: runner.store, keyFile: runner.keyFile, createIfMissing: outcome.status != 0)
        .close()
      try runner.requireTidy()
    }
  }

  @Test func aReadThatCannotBeLoggedPrintsNothing() throws {
    let runner = try Change.runner()
    try inject("error=EIO", into: "get a", of: runner) { outcome in
      try requireSuccessOrCause(outcome, "Input/output error")
      try BrokenPromise.unless(outcome.text == (outcome.status == 0 ? "1" : ""), "The output is untrue.")
    }
  }
}
