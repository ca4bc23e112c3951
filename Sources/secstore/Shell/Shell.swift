import Glibc
import Profiles

extension Command {
  static let shell: Command = Command(
    name: "shell", summary: "Run commands at a prompt, with the store unlocked once",
    details: """
      Besides the commands, it knows lock, unlock and exit. Words are quoted as in sh, and nothing is expanded. \
      It keeps no history. Each command counts as activity of the session, if there is one.

      Ctrl-Z wipes the keys before the shell is stopped, so the key file must be opened again afterwards. With \
      --relock, a longer suspension also locks the session, and one that was open before starts locked: the \
      next command asks for the user's password, passcode or finger, unless it is login or logout.

      From a file or a pipe, it stops at the first command that fails, with that command's exit status.
      """,
    flags: [.relock], examples: ["secstore shell --relock 30"], runsInShell: false
  ) { context in
    let relockAfter = try context.arguments.seconds(.relock)
    Suspension.waitForForeground()
    try Shell(context: context, appLock: AppLock(context.accounts(), relockAfter: relockAfter)).run()
  }
}

extension Flag {
  fileprivate static let relock: Flag = Flag(
    "--relock", value: "SECONDS", "Lock the session after a suspension longer than this")
}

private final class Shell: Sendable {
  /// What may run while the keys are wiped.
  private static let keylessCommands: Set<String> = ["login", "logout", "help", "man", "completions"]

  private let context: Context
  private let appLock: AppLock
  private let isInteractive: Bool = StandardStream.input.isTerminal
  private let hasReturned: Locked<Bool> = Locked(false)

  init(context: Context, appLock: AppLock) {
    self.context = context
    self.appLock = appLock
  }

  func run() throws {
    context.namedStore.appLock.withLock { $0 = appLock }
    try Suspension.handle { [self] in suspend() }
    // A damaged session must not keep the operator from the store.
    do { try appLock.resume() } catch let error as StoreError where error.code == .recordDamaged {
      context.messages.warn(error)
    }
    if isInteractive {
      context.messages.note("Type help for the commands, lock to wipe the keys, and exit to leave.")
    }
    var shownState: AppLock.State?
    while true {
      announce(since: &shownState)
      var status: Int32 = 0
      do {
        guard let words = try nextWords(), words != ["exit"], words != ["quit"] else { return }
        if !words.isEmpty { announce(since: &shownState) }
        status = try perform(words)
      } catch let error as StoreError where isInteractive && error.code != .systemFailure {
        if error.code == .cancelled { StandardStream.error.show("\n") } else { context.messages.fail(error) }
      }
      if isInteractive && ThisProcess.interruptingSignal == SIGINT { ThisProcess.forgetInterruption() }
      guard ThisProcess.interruptingSignal == nil else { return }
      if !isInteractive && status != 0 { throw Self.stop(status) }
    }
  }

  /// Nil at the end of the input. A leading `secstore`, as in a pasted example, is dropped.
  private func nextWords() throws -> [String]? {
    hasReturned.withLock { $0 = false }
    if isInteractive {
      StandardStream.error.show(try context.store().isLocked ? "secstore (locked)> " : "secstore> ")
    }
    switch try LineInput(givesUp: { isInteractive && hasReturned.withLock { $0 } }) {
    case .line(let line): return Array(try words(inLine: line).trimmingPrefix(["secstore"]))
    case .abandoned: return []
    case .end:
      if isInteractive { StandardStream.error.show("\n") }
      return nil
    }
  }

  private func perform(_ words: [String]) throws -> Int32 {
    guard let name = words.first else { return 0 }
    if words == ["lock"] {
      try appLock.lock()
    } else if words == ["unlock"] {
      try unlockIfLocked()
    } else {
      if !Self.keylessCommands.contains(name) { try unlockIfLocked() }
      // If the session is over, the command finds that out for itself.
      try? appLock.session?.touch()
      return Program.run(words, within: context)
    }
    return 0
  }

  private func unlockIfLocked() throws {
    guard case .locked = appLock.state else { return try appLock.reopen(credentials: context.credentials) }
    guard
      let answer = try context.terminal()?.askSecret("Password or passcode (or Enter alone for a finger): ")
    else {
      throw StoreError(.locked, "The shell is locked.", hint: "Unlock it on a terminal, or use login.")
    }
    // No password is as short as a passcode.
    let proof: Proof =
      answer.count == 0 ? .biometric : answer.count == 6 ? .passcode(answer) : .password(answer)
    try appLock.unlock(with: proof, credentials: context.credentials)
  }

  private func suspend() {
    do { try appLock.suspend(during: Suspension.stop) } catch { context.messages.warn(StoreError(error)) }
    // Where opening the key file takes no question, a command that was running can go on.
    try? appLock.reopen()
    hasReturned.withLock { $0 = true }
  }

  /// Says once that the session has locked or run out.
  private func announce(since shown: inout AppLock.State?) {
    let state = appLock.state
    guard state != shown else { return }
    switch state {
    case .locked: context.messages.note("Locked. The next command asks for your password.")
    case .loggedOut(let message) where message != .loginRequired && message != .welcome:
      context.messages.note(message.text)
    default: break
    }
    shown = state
  }

  private static func stop(_ status: Int32) -> StoreError {
    guard let category = StoreError.Category(rawValue: status) else {
      return StoreError(Errno(EPIPE), trying: "write")
    }
    return StoreError(
      StoreError.Code("script_stopped", category), "The shell stopped at the command that failed.",
      hint: "The lines after it were not run.")
  }
}
