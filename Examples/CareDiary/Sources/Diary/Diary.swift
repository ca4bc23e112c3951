import Foundation
import Profiles

/// One note on how a child was doing.
package struct Entry: Codable, Sendable, Equatable {
  package let date: Date
  package let mood: String
  package let note: String
}

/// A care diary in which each carer sees only their own entries.
package struct Diary: Sendable {
  private static let prefix: String = "entry."

  package let accounts: Accounts
  package let appLock: AppLock
  private let clock: any StoreClock

  package init(store: SecureStore, clock: any StoreClock = SystemClock()) async throws {
    try await store.addIndex(Index("by-mood", prefix: Self.prefix, field: "mood"))
    accounts = Accounts(store)
    appLock = AppLock(accounts, relockAfter: .seconds(30))
    self.clock = clock
  }

  /// Keys stay in the audit log, so they are ids and say nothing of the child.
  package func add(mood: String, note: String) async throws {
    try await session().save(
      Entry(date: clock.now, mood: mood, note: note), forKey: Self.prefix + UUID().uuidString)
  }

  /// Oldest first. With a mood, the index finds them without reading the others.
  package func entries(mood: String? = nil) async throws -> [Entry] {
    let filters = mood.map { [Filter("mood", .equal, Filter.Value($0))] } ?? []
    let records = try await session().find(withPrefix: Self.prefix, where: filters)
    return try records.map { try $0.decode(Entry.self) }.sorted { $0.date < $1.date }
  }

  private func session() throws -> Session {
    guard let session = appLock.session else { throw LoggedOut() }
    return session
  }
}

package struct LoggedOut: Error, CustomStringConvertible {
  package var description: String { UserMessage.loginRequired.text }
}
