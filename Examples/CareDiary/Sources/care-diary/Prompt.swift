import Diary
import Foundation
import Profiles

/// The diary's screen: one line in, a few lines out.
struct Prompt {
  static let help: String = """
    register EMAIL NAME | login EMAIL | logout
    add MOOD NOTE | list [MOOD]
    away | back | lock | unlock | quit
    """

  let diary: Diary

  var screen: String {
    switch diary.appLock.state {
    case .loggedOut(let message): message.text
    case .locked: UserMessage.unlockToContinue.text
    case .unlocked: "Ready"
    }
  }

  func run(_ line: String) async throws {
    let words = line.split(separator: " ", maxSplits: 2).map(String.init)
    let appLock = diary.appLock
    switch (words.first, words.count) {
    case ("register", 3):
      let password = try readPassword()
      try await diary.accounts.register(email: words[1], password: password, fullName: words[2])
      try await appLock.login(email: words[1], with: .password(password))
    case ("login", 2): try await appLock.login(email: words[1], with: .password(readPassword()))
    case ("logout", 1): try await appLock.logout()
    case ("add", 3): try await diary.add(mood: words[1], note: words[2])
    case ("list", 1...2):
      for entry in try await diary.entries(mood: words.dropFirst().first) {
        print(entry.date.formatted(.iso8601), entry.mood.debugDescription, entry.note.debugDescription)
      }
    // A windowed app makes these two calls as it leaves the screen and returns.
    case ("away", 1): await appLock.didEnterBackground()
    case ("back", 1): try await appLock.willEnterForeground()
    case ("lock", 1): try await appLock.lock()
    case ("unlock", 1): try await appLock.unlock(with: .password(readPassword()))
    default: print(Self.help)
    }
  }

  private func readPassword() throws -> Secret {
    guard isatty(STDIN_FILENO) == 1, let typed = getpass("Password: ") else {
      return try Secret(readLine() ?? "")
    }
    defer { explicit_bzero(typed, strlen(typed)) }
    return try Secret(bytes: UnsafeRawBufferPointer(start: typed, count: strlen(typed)))
  }
}
