import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

/// Each case runs by scan and by every kind of index, against a fixed answer.
@Suite struct ExpressionTests {
  static let documents: [String: String] = [
    "d1": #"{"at":"2024-03-09T23:30:00-05:00"}"#, "d2": #"{"at":"2024-03-10T08:15:00-04:00"}"#,
    "d3": #"{"at":"2024-03-10 13:30+0200"}"#, "d4": #"{"at":"2024-03-10"}"#, "d5": #"{"at":"2024-03"}"#,
    "d6": #"{"at":"2023"}"#, "d7": #"{"at":"2024-03-11T00:30:00.25+01:00"}"#,
    "n1": #"{"name":"Muñoz","tags":[]}"#, "n2": #"{"name":"MUNOZ-Leal","tags":null}"#,
    "n3": #"{"name":["Ada Monroe","Li"],"not":1}"#,
    "p1": #"{"parts":[{"code":"sys","value":120},{"code":"dia","value":80}]}"#,
    "p2": #"{"parts":[{"code":"dia","value":50},{"code":"sys","value":85}]}"#,
    "r1": #"{"ref":"http://x/Patient/4/_history/2"}"#,
    "r2": #"{"ref":["Patient/42","Patient/4-b","Patient/4.1"]}"#,
    "r3": #"{"ref":{"text":"See Patient/4."}}"#, "r4.77.x": #"{"ref":"OldPatient/4"}"#,
  ]
  static let cases: [(String, String)] = [
    ("at = 2024-03-10", "d2 d3 d4"), ("at <= 2024-03-10", "d1 d2 d3 d4 d5 d6"), ("at > 2024-03-10", "d7"),
    ("at >= 2024-03-01 and at < 2024-03-10", "d1 d5"), ("at = 2024-03-01", ""),
    ("at = 2024-03", "d1 d2 d3 d4 d5 d7"),
    ("at < 2024", "d6"), ("at = 2023", "d6"), ("at >= 2024-03-10T12:00:00Z", "d2 d7"),
    ("at = 2024-03-10T11:30Z", "d3"), ("at = 2024-03-10T00:00", "d4"), ("at = 2023-01-01T00:00", ""),
    ("at > 2024-03-10T23:30:00Z", "d7"), (#"at = "2024-03-10""#, "d4"), (#"at > "2024-03-10T""#, "d2 d7"),
    ("at in (2023, 2024-03-11)", "d6 d7"), ("name like munoz", "n1"), ("name contains muñoz", "n1 n2"),
    ("name like m%o%l", "n2"), ("name LIKE %o%o%", "n3"), (#"name matches "lea MUN""#, "n2"),
    ("name matches noz", ""), ("name matches 'ada li'", ""), ("tags exists", "n1"),
    ("name exists and not tags exists", "n2 n3"), ("name exists and name not in (Li, Muñoz)", "n2"),
    ("parts[code = sys and value < 90]", "p2"), ("parts.code = sys and parts.value < 90", "p1 p2"),
    ("name = Li or at = 2023 and name exists", "n3"), ("(name = Li or at = 2023) and not name exists", "d6"),
    ("not = 1", "n3"), ("mentions Patient/4", "r1 r3"), ("mentions r4", ""), ("mentions r4.77", "r4.77.x"),
  ]

  @Test(arguments: [
    [], [Index("at", field: "at"), Index("name", field: "name")],
    [
      Index("at", fields: ["at", "name"]), Index("name", fields: ["name", "at"]),
      Index("words", wordsOf: "name"),
    ],
  ])
  func expressionsFindWhatTheySay(indexes: [Index]) throws {
    let store = try SecureStore.holding(Self.documents, indexes: indexes)
    for (expression, keys) in Self.cases {
      let query = Query(where: [try Filter(expression: expression)])
      #expect(try store.find(query).map(\.key).joined(separator: " ") == keys, "\(expression)")
      #expect(try store.count(query) == keys.split(separator: " ").count, "\(expression)")
    }
  }

  @Test(arguments: [
    ("", 1), ("age", 4), ("age >", 6), ("age => 1", 6), ("é = 1 and", 10), ("a = New York", 9), ("(a = 1", 7),
    ("a[b = 1)", 8), ("a in 1", 6), ("a in (1,)", 9), (#"a = "open"#, 5), ("a..b = 1", 1),
    (#"a contains """#, 12),
    ("a matches --", 11), (#"mentions """#, 10),
  ])
  func aMistakeIsPointedAt(expression: String, column: Int) {
    let error = failure { try Filter(expression: expression) }
    #expect(error?.code == .invalidArgument)
    #expect(error?.message.firstMatch(of: /column (\d+)/).flatMap { Int($0.1) } == column)
    #expect(error?.message.contains("York") == false)
  }

  @Test func sizeAndDepthAreLimited() throws {
    for expression in [
      String(repeating: "(", count: 60_000), String(repeating: "not ", count: 40),
      "a = " + String(repeating: "x", count: 70_000),
    ] {
      #expect(failure { try Filter(expression: expression) }?.code == .limitExceeded)
    }
    let store = try SecureStore.holding(["k": #"{"a":1}"#])
    let deep = (0..<200).reduce(Filter("a", .equal, 1)) { filter, _ in !filter }
    #expect(failure { try store.find(where: [deep]) }?.code == .limitExceeded)
    let long = (0..<500).reduce(Filter("a", .equal, 0)) { $0 || Filter("a", .equal, $1) }
    #expect(try store.count(where: [long]) == 1)
  }

  @Test(arguments: [[], [Index("v", field: "v")], [Index("v", fields: ["v", "w"])]])
  func aSearchThatMayMisleadHasANote(indexes: [Index]) throws {
    let documents = [
      "comma/1": #"{"v":"52,3"}"#, "comma/2": #"{"v":"70"}"#, "day/1": #"{"v":"14.03.1955"}"#,
      "number/1": #"{"v":731764800}"#, "null/1": #"{"v":null}"#, "null/2": "{}",
    ]
    let store = try SecureStore.holding(documents, indexes: indexes)
    func causes(_ prefix: String, _ expression: String) throws -> [QueryNote.Cause] {
      try store.find(Query(prefix: prefix, where: [Filter(expression: expression)])).notes.map(\.cause)
    }
    #expect(try causes("comma/", "v > 50") == [.notANumber])
    #expect(try causes("comma/2", "v > 50") == [])
    #expect(try causes("day/", "v < 1960-01-01") == [.notADate])
    #expect(try causes("number/", "v = 2024-03-10") == [.numberForDate])
    #expect(try causes("number/", "v contains 7") == [.notAText])
    #expect(try causes("null/", "v = null") == [.absentIsNotNull])
    #expect(try causes("", "x = 1") == [.noSuchField])

    var query = Query(prefix: "number/", where: [try Filter(expression: "v = 2024-03-10 and v >= 2024")])
    query.numericDates = .foundation
    let found = try store.find(query)
    #expect(found.map(\.key) == ["number/1"] && found.notes.isEmpty)
  }
}

extension SecureStore {
  static func holding(_ documents: [String: String], indexes: [Index] = []) throws -> SecureStore {
    let store = try SecureStore.inMemory()
    for index in indexes { try store.addIndex(index) }
    try store.transaction { for (key, json) in documents { try $0.saveJSON(Data(json.utf8), forKey: key) } }
    return store
  }
}
