import Diary
import Foundation
import Profiles

/// The diary's screen: one line in, a few lines out.
struct Prompt {
  static let help: String = """
    register EMAIL NAME | login EMAIL | logout
    add MOOD [SCORE] NOTE | list [MOOD] | more | search WORDS | averages
    away | back | lock | unlock | quit
    """

  private static let pageSize: Int = 10

  let diary: Diary
  /// The rest of the last list.
  private var rest: ModelQuery<Entry, Session>?

  init(diary: Diary) { self.diary = diary }

  var screen: String {
    switch diary.appLock.state {
    case .loggedOut(let message): message.text
    case .locked: UserMessage.unlockToContinue.text
    case .unlocked: "Ready"
    }
  }

  mutating func run(_ line: String) async throws {
    let words = line.split(separator: " ", maxSplits: 2).map(String.init)
    let appLock = diary.appLock
    switch (words.first, words.count) {
    case ("register", 3):
      let password = try readPassword()
      try await diary.accounts.register(email: words[1], password: password, fullName: words[2])
      try await appLock.login(email: words[1], with: .password(password))
    case ("login", 2): try await appLock.login(email: words[1], with: .password(readPassword()))
    case ("logout", 1): try await appLock.logout()
    case ("add", 3):
      let parts = words[2].split(separator: " ", maxSplits: 1)
      let score = parts.count == 2 ? Int(parts[0]).flatMap { (1...5).contains($0) ? $0 : nil } : nil
      try await diary.add(mood: words[1], score: score, note: score == nil ? words[2] : String(parts[1]))
    case ("list", 1...2): try await showPage(of: diary.timeline(mood: words.dropFirst().first))
    case ("more", 1): if let rest { try await showPage(of: rest) }
    case ("search", 2...3): try await diary.search(words.dropFirst().joined(separator: " ")).forEach(show)
    case ("averages", 1):
      for day in try await diary.dailyAverages() {
        print(day.key ?? "", day.value?.formatted() ?? "no score")
      }
    // A windowed app makes these two calls as it leaves the screen and returns.
    case ("away", 1): await appLock.didEnterBackground()
    case ("back", 1): try await appLock.willEnterForeground()
    case ("lock", 1): try await appLock.lock()
    case ("unlock", 1): try await appLock.unlock(with: .password(readPassword()))
    default: print(Self.help)
    }
  }

  private mutating func showPage(of timeline: ModelQuery<Entry, Session>) async throws {
    let page = try await timeline.limit(Self.pageSize).fetch()
    page.forEach(show)
    rest = page.cursor.map(timeline.after)
    if rest != nil { print("For older entries: more") }
  }

  private func show(_ entry: Entry) {
    print(entry.date.formatted(.iso8601), entry.mood.debugDescription, entry.note.debugDescription)
  }

  private func readPassword() throws -> Secret {
    guard isatty(STDIN_FILENO) == 1, let typed = getpass("Password: ") else {
      return try Secret(readLine() ?? "")
    }
    defer { explicit_bzero(typed, strlen(typed)) }
    return try Secret(bytes: UnsafeRawBufferPointer(start: typed, count: strlen(typed)))
  }
}
