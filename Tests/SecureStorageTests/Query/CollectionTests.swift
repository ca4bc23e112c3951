import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

struct Reading: Codable, Equatable, Sendable {
  enum Mood: String, Codable { case calm, upset }

  var child: UUID
  var at: Date
  var score: Int?
  var mood: Mood = .calm
  var note: String = "Slept well"

  static let child = Field<Reading, UUID>("child")
  static let at = Field<Reading, Date>("at")
  static let score = Field<Reading, Int?>("score")
  static let mood = Field<Reading, Mood>("mood")
  static let note = Field<Reading, String>("note")

  static let children = [UUID(), UUID()]
  /// 2024-03-10T00:00Z.
  static let start = Date(timeIntervalSince1970: 1_710_028_800)

  /// The children take turns, six hours apart.
  static func number(_ number: Int) -> Reading {
    Reading(
      child: children[number % 2], at: start + Double(number) * 21_600, score: number == 0 ? nil : number,
      mood: number == 3 ? .upset : .calm, note: number == 7 ? "A LOUD café" : "Slept well")
  }
}

extension RecordStore {
  @discardableResult
  func readings(_ count: Int) throws -> RecordCollection<Reading, Self> {
    try transaction { transaction in
      let readings = transaction.collection(Reading.self, prefix: "r/")
      for number in 0..<count { try readings.save(.number(number), forKey: "r/\(number)") }
    }
    return collection(Reading.self, prefix: "r/")
  }
}

@Suite struct CollectionTests {
  @Test(arguments: ["foundation", "iso", "milliseconds"])
  func valuesAreComparedAsTheStoreEncodesThem(dates: String) throws {
    let coding = RecordCoding {
      let encoder = JSONEncoder()
      encoder.dateEncodingStrategy =
        dates == "iso" ? .iso8601 : dates == "foundation" ? .deferredToDate : .millisecondsSince1970
      return encoder
    } decoder: {
      let decoder = JSONDecoder()
      decoder.dateDecodingStrategy =
        dates == "iso" ? .iso8601 : dates == "foundation" ? .deferredToDate : .millisecondsSince1970
      return decoder
    }
    let store = try SecureStore.inMemory(options: StoreOptions(coding: coding))
    let readings = try store.readings(8)
    func scores(_ condition: Condition<Reading>) throws -> [Int?] {
      try readings.filter(condition).fetch().map(\.score)
    }
    let (child, since) = (Reading.children[1], Reading.number(3).at)

    #expect(try scores(Reading.child == child && Reading.at >= since) == [3, 5, 7])
    #expect(try scores(Reading.score == nil || Reading.mood == .upset) == [nil, 3])
    #expect(try scores(Reading.score != nil && !Reading.score.isIn([1, 2, 3, 4, 5])) == [6, 7])
    #expect(try scores(Reading.note.matches("cafe lou")) == [7])
    #expect(try store.count(where: [Filter("child", .equal, child), Filter("at", .less, since)]) == 1)
    #expect(try readings.all.measure(.maximum(of: Reading.at)).value == Reading.number(7).at)
    #expect(
      try readings.sorted(by: Reading.at, .descending).limit(2).measure(.sum(of: Reading.score)).value == 13)
    let days = try readings.all.measure(.average(of: Reading.score), by: .day(of: Reading.at))
    #expect(days.map(\.key) == ["2024-03-10", "2024-03-11"] && days.map(\.value) == [2, 5.5])
    #expect(try readings.all.measure(.count, by: .value(of: Reading.mood)).map(\.key) == [.calm, .upset])
    #expect(failure { try store.find(where: [Filter("child", .equal, [1, 2])]) }?.code == .typeMismatch)
  }

  @Test func aUUIDIsFoundInLowerCaseToo() throws {
    let store = try SecureStore.holding(["k": #"{"child":"\#(Reading.children[0].uuidString.lowercased())"}"#]
    )
    #expect(try store.count(where: [Filter("child", .equal, Reading.children[0])]) == 1)
  }

  @Test func updatesFromManyTasksAreAtomic() async throws {
    let readings = try await offload { try SecureStore.inMemory().readings(2) }
    try await withThrowingTaskGroup { group in
      for _ in 0..<20 { group.addTask { try await readings.update("r/1") { $0.score? += 1 } } }
      try await group.waitForAll()
    }
    #expect(try await readings.load("r/1")?.score == 21)
    await #expect(throws: CancellationError.self) {
      try await readings.update("r/1") {
        $0.score = 0
        throw CancellationError()
      }
    }
    #expect(try await readings.filter(Reading.score == 21).count() == 1)
    #expect(
      await #expect(throws: StoreError.self) { try await readings.update("r/9") { _ in } }?.code
        == .recordNotFound)
    #expect(await #expect(throws: StoreError.self) { try await readings.load("1") }?.code == .invalidKey)
  }

  @Test func aTransactionSeesItsOwnWritesAndASnapshotNone() throws {
    let store = try SecureStore.inMemory()
    try store.readings(4).addIndex("timeline", on: Reading.child, Reading.score)
    try store.snapshot { snapshot in
      try store.transaction { transaction in
        let readings = transaction.collection(Reading.self, prefix: "r/")
        try readings.update("r/1") { $0.score = 9 }
        let best = readings.filter(Reading.child == Reading.children[1]).sorted(
          by: Reading.score, .descending)
        #expect(try best.rows().map(\.key) == ["r/1", "r/3"])
      }
      #expect(try snapshot.collection(Reading.self, prefix: "r/").filter(Reading.score == 9).first() == nil)
    }
  }

  @Test(arguments: [false, true])
  func aCursorSurvivesChangesToItsRecord(isIndexed: Bool) throws {
    let readings = try SecureStore.inMemory().readings(12)
    if isIndexed { try readings.addIndex("timeline", on: Reading.child, Reading.at) }
    let timeline = readings.filter(Reading.child == Reading.children[1]).sorted(by: Reading.at, .descending)
    let first = try timeline.page(size: 3)
    #expect(first.map(\.score) == [11, 9, 7])
    try readings.delete("r/7")
    try readings.delete("r/11")
    try readings.save(.number(13), forKey: "r/13")
    let cursor = try JSONDecoder().decode(QueryCursor.self, from: JSONEncoder().encode(first.cursor))
    let second = try timeline.page(size: 3, after: cursor)
    #expect(second.map(\.score) == [5, 3, 1] && second.cursor == nil)
    #expect(failure { try readings.all.page(size: 3, after: cursor) }?.code == .invalidArgument)
  }

  @Test func anIndexOpensAndLogsOnlyTheRecordsThatAreReturned() throws {
    let (place, system) = (try ScratchStore(), RecordingFileSystem())
    try place.use { store in
      let readings = try store.readings(40)
      try readings.addIndex("timeline", on: Reading.child, Reading.at)
      try readings.addIndex("notes", wordsOf: Reading.note)
      try readings.addIndex("mood", on: Reading.mood)
    }
    let store = try place.open { ($0.fileSystem, $0.logsReads) = (system, true) }
    let readings = store.collection(Reading.self, prefix: "r/")
    let timeline = readings.filter(Reading.child == Reading.children[1]).sorted(by: Reading.at, .descending)
    let records = Set(try store.list().map(\.file))
    func opened(by work: () throws -> some Any) throws -> Int {
      let before = system.openedEntityFiles.count
      _ = try work()
      return system.openedEntityFiles.dropFirst(before).count(where: records.contains)
    }

    let cursor = try timeline.page(size: 10).cursor
    #expect(try opened { try timeline.page(size: 5, after: cursor) } == 5)
    #expect(try opened { try timeline.filter(Reading.at > Reading.start).count() } == 0)
    #expect(try opened { try timeline.measure(.count, by: .day(of: Reading.at)) } == 0)
    #expect(try opened { try readings.filter(Reading.mood == .calm).count() } == 0)
    #expect(try opened { try readings.filter(Reading.note.matches("loud")).fetch() } == 1)
    #expect(try opened { try readings.filter(Reading.note.matches("loud slept")).fetch() } == 0)
    #expect(try opened { try readings.sorted(by: Reading.score).first() } == 41)
    let reads = try store.auditEntries(matching: AuditQuery(types: [.dataAccessed])).map(\.keys.count)
    #expect(reads.filter { $0 > 0 } == [10, 5, 1, 1])

    #expect(try timeline.limit(5).explain().isSortedByIndex)
    #expect(try timeline.filter(Reading.mood == .upset).explain().index?.name == "mood")
    #expect(
      try readings.filter(Reading.mood == .calm && Reading.note.matches("loud")).explain().index?.name
        == "notes")
  }

  @Test func fieldsAreChangedTogetherOrNotAtAll() throws {
    let store = try SecureStore.holding(["k": #"{"a": 1.50, "b": 2}"#])
    let revision = try store.changeFields([.set("c", to: [true]), .remove("b")], forKey: "k")
    #expect(
      failure { try store.changeFields([.set("d", to: 1), .set("a.x", to: 1)], forKey: "k") }?.code
        == .typeMismatch)
    #expect(
      failure { try store.changeFields([.remove("z")], forKey: "k", ifRevision: 999) }?.code
        == .revisionConflict)
    #expect(try store.changeFields([.remove("z")], forKey: "k") == revision)
    #expect(try store.loadJSON(forKey: "k") == Data(#"{"a": 1.50, "c": [true]}"#.utf8))
  }
}
