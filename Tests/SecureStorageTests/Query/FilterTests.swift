import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

/// Each case runs by scan and by index, against an answer worked out by hand.
@Suite(.serialized) struct FilterTests {
  static let long = String(repeating: "x", count: 100_000)
  static let values: [String: String] = [
    "neg": "-1.5", "minus1": "-1", "zero": "-0.0", "tiny": "1e-400", "two": "2", "ten": "1.0E1",
    "big": "9007199254740993", "big0": "9007199254740992", "huge": "1e400", "text10": #""10""#,
    "zip": #""00123""#, "zoe": #""Zoe\u0308""#, "date": #""1990-05-01""#, "nul": #""a\u0000b""#,
    "yes": "true", "none": "null", "list": "[1, [7], 30]", "object": #"{"w": 2}"#,
    "longA": "\"\(long)a\"", "longB": "\"\(long)b\"",
  ]
  static let cases: [([String], [String])] = [
    (["v=2"], ["two"]), (["v = 2.00"], ["two"]), (["v==0"], ["zero"]), (["v=10"], ["ten", "text10"]),
    ([#"v="10""#], ["text10"]), (["v='10'"], ["text10"]), (["v=00123"], ["zip"]), (["v=123"], []),
    (["v=9007199254740993"], ["big"]), (["v>9007199254740992"], ["big", "huge"]),
    (["v<-1"], ["neg"]), (["v<=0"], ["minus1", "neg", "zero"]), (["v>0", "v<1"], ["tiny"]),
    (["v>9", "v<200"], ["list", "ten", "text10", "zip"]), (["v>=2", "v<=2"], ["list", "two"]),
    (["v=7"], ["list"]), (["v.2=30"], ["list"]), (["v.w=2"], ["object"]), (["v=true"], ["yes"]),
    (["v=null"], ["none"]), (["v=Zo\u{EB}"], ["zoe"]), (["v>=1990-01-01", "v<1991-01-01"], ["date"]),
    (["v>a", "v<b"], ["nul"]), (["v=\(long)b"], ["longB"]), (["v>\(long)a"], ["longB"]),
    (["v>w", "v<\(long)b"], ["longA"]), (["v>=2", "v<=30", "v!=10"], ["list", "two"]),
    (["v.w!=2", "v=true"], ["yes"]),
  ]

  @Test(arguments: [false, true])
  func filtersFindWhatTheySay(isIndexed: Bool) throws {
    try ScratchStore().use { store in
      if isIndexed { try store.addIndex(Index("v", field: "v")) }
      try store.transaction { transaction in
        for (key, value) in Self.values {
          try transaction.saveJSON(Data(#"{"v":\#(value)}"#.utf8), forKey: key)
        }
      }
      for (expressions, keys) in Self.cases {
        let found = try store.find(where: expressions.map(Filter.init(parsing:))).map(\.key)
        #expect(found == keys, "\(expressions.map { $0.prefix(30) })")
      }
      #expect(try store.find(where: [Filter("v", .less, -0.5)], limit: 1).map(\.key) == ["minus1"])
      #expect(try store.count(where: [Filter("v", .equal, "10")]) == 1)
      #expect(try store.explain(where: [Filter("v", .equal, .null)]).index?.name == (isIndexed ? "v" : nil))
    }
  }

  @Test(arguments: ["", "name", "=1", "a..b=1", "a=>1", "a<>1", #"a="open"#, #"a\=1"#])
  func aMalformedFilterIsRefused(expression: String) {
    #expect(failure { try Filter(parsing: expression) }?.code == .invalidArgument)
  }
}
