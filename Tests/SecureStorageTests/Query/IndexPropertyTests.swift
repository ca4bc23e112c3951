import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

/// Two stores get the same random changes, and one of them has indexes.
@Suite struct IndexPropertyTests {
  static let long = String(repeating: "7", count: 140)
  static let scalars = [
    "0", "1", "1.0", "-1", "-1.5", "10", "2e1", "1e400", long, long + "1", "true", "false", "null", #""""#,
    #""1""#,
    #""010""#, #""a""#, #""a\u0000""#, #""ab""#, #""\u00e9""#, #""e\u0301""#, "\"\(long)\"", "\"\(long)a\"",
  ]
  static let owner = UUID()

  @Test(arguments: [1, 2, 3] as [UInt64])
  func anIndexChangesOnlyTheSpeed(seed: UInt64) throws {
    let dice = Dice(seed: seed)
    let stores = try (0..<2).map { _ in
      try ScratchStore(tuning: .tiny).open { $0.fileSystem = MemoryFileSystem() }
    }
    var shared = Scope(owner: Self.owner, readLogging: .never)
    shared.sharedPrefixes = ["p/1"]
    let scopes = [
      Scope(owner: nil, readLogging: .never), Scope(owner: Self.owner, readLogging: .never), shared,
    ]
    var (indexedSearches, matches) = (0, 0)

    try stores[0].addIndex(Index("a", field: "a"))
    for round in 0..<24 {
      if round == 6 { try stores[0].addIndex(Index("b", prefix: "p/", field: "b.c")) }
      if round == 12 { try stores[0].rotate() }
      let scope = dice.pick(scopes)
      let changes = (0..<dice.pick([1, 4, 12])).map { _ in
        (
          key: dice.pick(["p/", "p/", "q/"]) + String(dice.pick(Array(0..<14))),
          json: dice.pick([0, 1, 1, 1]) == 0 ? nil : #"{"a":\#(dice.value()),"b":[{"c":\#(dice.value())}]}"#
        )
      }
      for store in stores {
        try StoreAccess(store: store, scope: scope).transaction { transaction in
          for (key, json) in changes {
            if let json {
              try transaction.saveJSON(Data(json.utf8), forKey: key)
            } else {
              try transaction.delete(forKey: key)
            }
          }
        }
      }
      for _ in 0..<12 {
        let (field, prefix, scope) = (
          dice.pick(["a", "b.c"]), dice.pick(["", "p/", "p/1"]), dice.pick(scopes)
        )
        let text = (0..<dice.pick([1, 1, 2])).map { _ in
          field + dice.pick(["=", "!=", "<", "<=", ">", ">="]) + dice.pick(Self.scalars)
        }
        let filters = try text.map(Filter.init(parsing:))
        let found = try stores.map {
          try StoreAccess(store: $0, scope: scope).find(withPrefix: prefix, where: filters).map(\.key)
        }
        #expect(found[0] == found[1], "round \(round): \(text)")
        guard try stores[0].explain(withPrefix: prefix, where: filters).index != nil else { continue }
        (indexedSearches, matches) = (indexedSearches + 1, matches + found[0].count)
      }
    }
    #expect(indexedSearches > 100 && matches > 100)
    #expect(try stores[0].verify().problems == [])
  }
}

final class Dice {
  private var random: SeededGenerator

  init(seed: UInt64) { random = SeededGenerator(seed: seed) }

  func pick<Value>(_ values: [Value]) -> Value { values[Int.random(in: values.indices, using: &random)] }

  /// A scalar, or an array of them.
  func value() -> String {
    let scalars = (0..<3).map { _ in pick(IndexPropertyTests.scalars) }
    return pick([true, true, false])
      ? scalars[0] : "[\(scalars.prefix(pick([0, 1, 3])).joined(separator: ","))]"
  }
}
