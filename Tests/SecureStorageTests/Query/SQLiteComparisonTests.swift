import Foundation
import SecureStorage
import TestSupport
import Testing

/// Sorting and grouping must agree with SQLite, on values that both read alike.
@Suite struct SQLiteComparisonTests {
  @Test(arguments: [[], [Index("n", field: "n"), Index("g", fields: ["g", "at", "n"])]])
  func sortingAndGroupingAgreeWithSQLite(indexes: [Index]) throws {
    let dice = Dice(seed: 7)
    let documents = Dictionary(
      uniqueKeysWithValues: (0..<150).map { number in
        let time = "2024-0\(dice.pick([2, 3]))-1\(dice.pick([0, 1]))T\(dice.pick(["00", "09", "23"])):30:00"
        let members = [
          #""g":"\#(dice.pick(["calm", "Upset", "zoë", "tired"]))""#,
          #""n":\#(Double(dice.pick(Array(-8..<40))) / 4)"#,
          #""at":"\#(time + dice.pick(["Z", "+11:00", "-05:30"]))""#,
        ]
        return ("k\(number)", "{\(members.filter { _ in !dice.chance(8) }.joined(separator: ","))}")
      })
    let store = try SecureStore.holding(documents, indexes: indexes)
    func sqlite(_ select: String) throws -> [String] {
      let rows = documents.map { "('\($0)', '\($1)')" }.joined(separator: ",")
      let table =
        "WITH d(k, j) AS (VALUES \(rows)), t AS (SELECT k, j->>'g' g, j->>'n' n, j->>'at' at FROM d) "
      let (process, pipe) = (Process(), Pipe())
      (process.executableURL, process.arguments) = (
        URL(filePath: "/usr/bin/sqlite3"), ["-init", "/dev/null", "-batch", ":memory:", table + select]
      )
      process.standardOutput = pipe
      try process.run()
      let output = pipe.fileHandleForReading.readDataToEndOfFile()
      process.waitUntilExit()
      return String(decoding: output, as: UTF8.self).split(separator: "\n").map(String.init)
    }

    let orders: [([Query.Order], String)] = [
      ([.descending("n")], "n DESC NULLS LAST"), ([.ascending("at")], "unixepoch(at) NULLS LAST"),
      ([.ascending("g"), .descending("at")], "g NULLS LAST, unixepoch(at) DESC NULLS LAST"),
    ]
    for (order, sql) in orders {
      #expect(
        try store.pages(of: Query(order: order), size: 40) == sqlite("SELECT k FROM t ORDER BY \(sql), k"))
    }
    let groupings: [(Summary.Grouping, String)] = [
      (.init("g"), "g"), (.init("at", per: .day), "substr(at, 1, 10)"),
      (.init("at", per: .month), "substr(at, 1, 7)"),
      (.init("at", per: .day, in: TimeZone(secondsFromGMT: 7200)), "date(at, '+2 hours')"),
    ]
    for (grouping, sql) in groupings {
      let summary = Summary(
        by: grouping, measuring: [.sum("n"), .average("n"), .minimum("n"), .maximum("n")])
      let groups = try store.summarize(Query(), as: summary)
      let rows = try sqlite(
        "SELECT \(sql), count(*), sum(n), avg(n), min(n), max(n) FROM t GROUP BY 1 ORDER BY 1 NULLS LAST"
      )
      .map { $0.split(separator: "|", omittingEmptySubsequences: false).map(String.init) }
      #expect(groups.map { [$0.key?.text ?? "", String($0.count)] } == rows.map { Array($0[..<2]) })
      for (ours, theirs) in zip(groups.flatMap(\.measures), rows.flatMap { $0[2...] }) {
        #expect(try abs(#require(ours?.number) - #require(Double(theirs))) < 1e-9)
      }
    }
  }

  @Test(
    arguments: [
      (["0.1", "0.2", #""0.3""#], "0.6", "0.2"),
      (["9007199254740993", "1"], "9007199254740994", "4503599627370497"),
      (["-1.50", "1.5", "null"], "0", "0"), (["1e300", "1e-300"], "1e300", "5e299"), ([], nil, nil),
    ] as [([String], String?, String?)])
  func sumsAreExactInDecimal(values: [String], sum: String?, average: String?) throws {
    let store = try SecureStore.holding(["k": #"{"n":[\#(values.joined(separator: ","))]}"#])
    let groups = try store.summarize(Query(), as: Summary(measuring: [.sum("n"), .average("n")]))
    #expect(groups.first?.measures.map { $0?.text } == [sum, average])
  }

  @Test(arguments: ["1e999", "1e308,1e308"], [Summary.Measure.sum("n"), .average("n")])
  func aSumThatIsTooLargeIsAnError(values: String, measure: Summary.Measure) throws {
    let store = try SecureStore.holding(["k": #"{"n":[\#(values)]}"#])
    let error = #expect(throws: StoreError.self) {
      try store.summarize(Query(), as: Summary(measuring: [measure]))
    }
    #expect(error?.code == .limitExceeded)
  }
}
