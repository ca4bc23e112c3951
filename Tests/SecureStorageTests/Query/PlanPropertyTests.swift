import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

/// Random queries run on stores with different indexes, and each answer is compared with a naive one.
@Suite struct PlanPropertyTests {
  static let indexes: [[Index]] = [
    [], [Index("a", field: "a"), Index("b", field: "b")], [Index("ab", fields: ["a", "b"])],
    [Index("cab", fields: ["c", "a", "b"]), Index("ba", fields: ["b", "a"]), Index("w", wordsOf: "w")],
  ]
  static let words = ["bus", "busy", "loud", "calm", String(repeating: "z", count: 70)]

  @Test(
    arguments: 1...(ProcessInfo.processInfo.environment["SECSTORE_QUERY_SEEDS"].flatMap { UInt64($0) } ?? 2))
  func everyPlanGivesTheNaiveAnswer(seed: UInt64) throws {
    let dice = Dice(seed: seed)
    let stores = try Self.indexes.map { indexes in
      var tuning = Tuning()
      tuning.pageBytes = 1500
      tuning.largeCommitBytes = 4000
      let store = try ScratchStore(tuning: tuning).open { $0.fileSystem = MemoryFileSystem() }
      for index in indexes { try store.addIndex(index) }
      return store
    }
    var records: [String: KnownRecord] = [:]
    var plans: Set<String> = []
    for changeCount in [60, 3] {
      let changes = (0..<changeCount).map { _ in
        (
          key: dice.pick(["p/", "q/"]) + String(dice.pick(Array(0..<25))),
          record: dice.chance(8) ? nil : dice.record()
        )
      }
      for (key, record) in changes { records[key] = record }
      for store in stores {
        try store.transaction { for (key, record) in changes { try $0.put(record, forKey: key) } }
      }
      for _ in 0..<40 {
        let conditions = (0..<dice.pick([0, 1, 1, 2, 2, 3])).map { _ in dice.condition() }
        let query = Query(
          prefix: dice.pick(["", "", "p/"]),
          where: try conditions.map { try Filter(expression: $0.expression) },
          order: (0..<dice.pick([0, 1, 1, 2])).map { _ in
            dice.chance(2) ? .ascending(dice.pick(["a", "b"])) : .descending(dice.pick(["a", "b"]))
          })
        let matches = records.filter { key, record in
          key.hasPrefix(query.prefix) && conditions.allSatisfy { $0.holds(record) }
        }
        let expected = matches.sorted { Self.precedes($0, $1, in: query.order) }.map(\.key)
        let (size, summary) = (
          dice.pick([2, 7]), Summary(by: .init("a"), measuring: [.sum("b"), .maximum("b")])
        )
        let groups = try stores[0].summarize(query, as: summary).values
        let comment: Comment = "seed \(seed): \(conditions.map(\.expression)) by \(query.order)"
        for store in stores {
          #expect(try store.find(query).map(\.key) == expected, comment)
          #expect(
            try store.pages(of: query, size: size, atMost: 4) == Array(expected.prefix(4 * size)), comment)
          #expect(try store.count(query) == expected.count, comment)
          #expect(try store.summarize(query, as: summary).values == groups, comment)
          var paged = query
          paged.limit = size
          let plan = try store.explain(paged)
          plans.insert("\(plan.indexes.map(\.name)) \(plan.isCovered) \(plan.isSortedByIndex)")
        }
      }
    }
    #expect(plans.count >= 14)
    for store in stores { #expect(try store.verify().problems == []) }
  }

  private static func precedes(
    _ a: (key: String, value: KnownRecord), _ b: (key: String, value: KnownRecord), in order: [Query.Order]
  ) -> Bool {
    for step in order {
      let values = [a, b].map { record in
        let keys = record.value[step.field, default: []].compactMap(\.sortKey)
        return step.direction == .ascending ? keys.min() : keys.max()
      }
      guard values[0] != values[1] else { continue }
      guard let first = values[0], let second = values[1] else { return values[0] != nil }
      return (first < second) == (step.direction == .ascending)
    }
    return a.key < b.key
  }
}

extension SecureStore {
  func pages(of query: Query, size: Int, atMost count: Int = .max) throws -> [String] {
    var (query, keys) = (query, [String]())
    query.limit = size
    for _ in 0..<count {
      let page = try find(query)
      keys += page.map(\.key)
      query.cursor = page.cursor
      if page.cursor == nil { break }
    }
    return keys
  }
}

extension Transaction {
  fileprivate func put(_ record: KnownRecord?, forKey key: String) throws {
    guard let record else { return _ = try delete(forKey: key) }
    let members = record.map { name, values in
      "\"\(name)\":" + (values.count == 1 ? values[0].json : "[\(values.map(\.json).joined(separator: ","))]")
    }
    try saveJSON(Data("{\(members.joined(separator: ","))}".utf8), forKey: key)
  }
}

extension Dice {
  func chance(_ oneIn: Int) -> Bool { pick(Array(0..<oneIn)) == 0 }

  fileprivate func record() -> KnownRecord {
    let note = (0..<2).map { _ in pick(PlanPropertyTests.words) }.joined(separator: " ")
    var record: KnownRecord = ["c": [pick(Array(Known.all[..<3]))], "w": [.text(note)]]
    for field in ["a", "b"] where !chance(8) {
      record[field] = (0..<pick([1, 1, 1, 1, 0, 3])).map { _ in pick(Known.all) }
    }
    return record
  }

  fileprivate func condition() -> NaiveCondition {
    let field = pick(["a", "b"])
    return switch pick(Array(0..<14)) {
    case 0: .or(condition(), condition())
    case 1: .not(.and(condition(), condition()))
    case 2: .oneOf(field, (0..<4).map { _ in pick(Known.all) })
    case 3:
      .matches(
        "w",
        (0..<pick([1, 2])).map { _ in
          pick(PlanPropertyTests.words + ["bu", String(repeating: "z", count: 71)])
        })
    case 4, 5: .compare("c", "=", Known.all[1], isQuoted: false)
    default:
      .compare(field, pick(["=", "=", "!=", "<", "<=", ">", ">="]), pick(Known.all), isQuoted: chance(5))
    }
  }
}
