import Diary
import Foundation
import Profiles
import Testing

/// No disk and no waiting: the store is in memory, and the test moves the clock.
@Suite struct DiaryTests {
  let clock = ManualClock()
  let password: Secret
  let diary: Diary

  init() async throws {
    password = try Secret("Correct-horse-7")
    diary = try await Diary(store: .inMemory(options: StoreOptions(clock: clock)), clock: clock)
    try await diary.accounts.register(email: "carer@example.org", password: password, fullName: "Carer")
    try await diary.appLock.login(email: "carer@example.org", with: .password(password))
    try await diary.add(mood: "calm", note: "Slept well")
  }

  @Test func theTimelineIsPagedNewestFirst() async throws {
    clock.advance(by: .seconds(1))
    try await diary.add(mood: "upset", note: "A loud bus")
    let first = try await diary.timeline().page(size: 1)
    #expect(first.map(\.note) == ["A loud bus"])
    #expect(try await diary.timeline().page(size: 1, after: first.cursor).map(\.note) == ["Slept well"])
    #expect(try await diary.timeline(mood: "calm").fetch().map(\.note) == ["Slept well"])
  }

  @Test func aLiveTimelineShowsNewEntries() async throws {
    var screens = try diary.timeline().values.makeAsyncIterator()
    #expect(try await screens.next()?.count == 1)
    try await diary.add(mood: "upset", note: "A loud bus")
    #expect(try await screens.next()?.count == 2)
  }

  @Test func notesAreFoundByTheirWords() async throws {
    try await diary.add(mood: "upset", note: "The café was loud")
    #expect(try await diary.search("LOUD cafe").map(\.mood) == ["upset"])
  }

  @Test func scoresAreAveragedByDay() async throws {
    for score in [2, 5] { try await diary.add(mood: "calm", score: score, note: "A walk") }
    #expect(try await diary.dailyAverages(in: .gmt).map(\.value) == [3.5])
  }

  @Test func halfAMinuteAwayLocksTheDiary() async throws {
    await diary.appLock.didEnterBackground()
    clock.advance(by: .seconds(31))
    let error = await #expect(throws: StoreError.self) { try await diary.timeline().fetch() }
    #expect(error?.code == .locked)
    try await diary.appLock.unlock(with: .password(password))
    #expect(try await diary.timeline().fetch().map(\.note) == ["Slept well"])
  }
}
