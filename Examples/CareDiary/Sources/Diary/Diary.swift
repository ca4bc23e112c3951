import Foundation
import Profiles

/// One note on how a child was doing.
package struct Entry: Codable, Sendable, Equatable {
  package let date: Date
  package let mood: String
  /// From 1 to 5.
  package let score: Int?
  package let note: String

  static let date: Field<Entry, Date> = Field("date")
  static let mood: Field<Entry, String> = Field("mood")
  static let score: Field<Entry, Int?> = Field("score")
  static let note: Field<Entry, String> = Field("note")
}

/// A care diary in which each carer sees only their own entries.
package struct Diary: Sendable {
  private static let prefix: String = "entry."

  package let accounts: Accounts
  package let appLock: AppLock
  private let clock: any StoreClock

  package init(store: SecureStore, clock: any StoreClock = SystemClock()) async throws {
    let entries = store.collection(Entry.self, prefix: Self.prefix)
    try await entries.addIndex("timeline", on: Entry.date, Entry.score)
    try await entries.addIndex("mood-timeline", on: Entry.mood, Entry.date)
    try await entries.addIndex("notes", wordsOf: Entry.note)
    accounts = Accounts(store)
    appLock = AppLock(accounts, relockAfter: .seconds(30))
    self.clock = clock
  }

  /// Keys stay in the audit log, so they are ids and say nothing of the child.
  package func add(mood: String, score: Int? = nil, note: String) async throws {
    let entry = Entry(date: clock.now, mood: mood, score: score, note: note)
    try await entries().save(entry, forKey: Self.prefix + UUID().uuidString)
  }

  /// Newest first. A page of it opens only the entries on that page.
  package func timeline(mood: String? = nil) throws -> ModelQuery<Entry, Session> {
    let timeline = try entries().sorted(by: Entry.date, .descending)
    return mood.map { timeline.filter(Entry.mood == $0) } ?? timeline
  }

  /// The entries whose notes have words that begin with these, whatever their case and accents.
  package func search(_ words: String) async throws -> [Entry] {
    try await timeline().filter(Entry.note.matches(words)).fetch().values
  }

  /// Worked out from the index, without opening an entry.
  package func dailyAverages(in timeZone: TimeZone = .current) async throws -> [GroupFigure<String, Double>] {
    try await entries().all.measure(.average(of: Entry.score), by: .day(of: Entry.date, in: timeZone)).values
  }

  private func entries() throws -> RecordCollection<Entry, Session> {
    guard let session = appLock.session else { throw LoggedOut() }
    return session.collection(Entry.self, prefix: Self.prefix)
  }
}

package struct LoggedOut: Error, CustomStringConvertible {
  package var description: String { UserMessage.loginRequired.text }
}
