import Foundation
import Profiles
import StoreTestSupport
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2))) struct LiveQueryTests {
  struct Note: Codable, Sendable {
    let rank: Int

    static let rank = Field<Note, Int>("rank")
  }

  let home: Household
  let app: AppLock
  let session: Session

  init() throws {
    home = try Household()
    app = AppLock(home.accounts)
    session = try app.login(email: Household.email, with: .password(home.password))
    try session.save(Note(rank: 1), forKey: "note/1")
  }

  private var best: ModelQuery<Note, Session> {
    session.collection(Note.self, prefix: "note/").sorted(by: Note.rank, .descending).limit(2)
  }

  private func saveElsewhere(_ rank: Int) async throws {
    try await offload { [home] in
      _ = try home.place.use {
        try $0.records(ownedBy: home.ada).save(Note(rank: rank), forKey: "note/\(rank)")
      }
    }
  }

  @Test func followsAnotherHandleAndSkipsWhatChangesNothing() async throws {
    var results = best.values.makeAsyncIterator()
    #expect(try await results.next()?.map(\.rank) == [1])
    for rank in [2, 3] { try await saveElsewhere(rank) }
    #expect(try await results.next()?.map(\.rank) == [3, 2])

    let searches = try await offload { [home] in try home.entries(.dataSearched).count }
    let next = Task { [results = UncheckedBox(results)] in try await results.value.next()?.map(\.rank) }
    try await saveElsewhere(0)
    while try await offload({ [home] in try home.entries(.dataSearched).count }) == searches {
      try await Task.sleep(for: .milliseconds(10))
    }
    try await session.delete(forKey: "note/3")
    #expect(try await next.value == [2, 1])
  }

  @Test func refreshingIsNotActivity() async throws {
    var counts = best.limit(100).observe { try $0.count() }.makeAsyncIterator()
    #expect(try await counts.next() == 1)
    home.clock.advance(by: AccountOptions().sessionTimeout - .seconds(5))
    try await saveElsewhere(2)
    #expect(try await counts.next() == 2)
    home.clock.advance(by: .seconds(10))
    await #expect(throws: StoreError.self) { try await counts.next() }
    #expect(app.session == nil)
  }

  @Test func waitsWhileLockedAndEndsOnClosing() async throws {
    let (seen, sink) = AsyncStream.makeStream(of: [Int].self)
    let following = Task { [best] in
      defer { sink.finish() }
      for try await notes in best.values { sink.yield(notes.map(\.rank)) }
    }
    var results = seen.makeAsyncIterator()
    #expect(await results.next() == [1])
    try await app.lock()
    try await saveElsewhere(2)
    try await app.unlock(with: .password(home.password))
    #expect(await results.next() == [2, 1])
    try await app.lock()
    try await home.store.close()
    try await following.value
  }

  @Test func endsWhenCancelledWhileLocked() async throws {
    try await app.lock()
    let following = Task { [best] in try await best.values.reduce(0) { count, _ in count + 1 } }
    following.cancel()
    #expect(try await following.value == 0)
  }
}

/// Hands an iterator over to one other task.
private final class UncheckedBox<Value>: @unchecked Sendable {
  var value: Value

  init(_ value: Value) { self.value = value }
}
