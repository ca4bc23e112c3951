import Diary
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

  @Test func entriesAreFoundByMood() async throws {
    try await diary.add(mood: "upset", note: "A loud bus")
    #expect(try await diary.entries(mood: "upset").map(\.note) == ["A loud bus"])
  }

  @Test func halfAMinuteAwayLocksTheDiary() async throws {
    await diary.appLock.didEnterBackground()
    clock.advance(by: .seconds(31))
    let error = await #expect(throws: StoreError.self) { try await diary.entries() }
    #expect(error?.code == .locked)
    try await diary.appLock.unlock(with: .password(password))
    #expect(try await diary.entries().map(\.note) == ["Slept well"])
  }
}
