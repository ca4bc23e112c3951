import Foundation
import Primitives
import TestSupport
import Testing

@testable import Formats

struct JSONTests {
  @Test(.enabled(if: Samples.areAvailable, "needs ../shared/samples"))
  func acceptsEverySample() throws {
    let files = try FileManager.default.contentsOfDirectory(atPath: Samples.url("json-accept").path)
    #expect(files.count > 50)
    for name in files {
      let bytes = try Bytes(Data(contentsOf: Samples.url("json-accept/\(name)")))
      #expect(failure { try JSON.validate(bytes) } == nil, "\(name)")
    }
  }

  @Test(arguments: [
    "", " ", "{", "[1,]", "{\"a\":1,}", "{a:1}", "{\"a\" 1}", "[1 2]", "[1}", "{\"a\":1]", "]", "01", "-",
    "1.",
    ".5", "1e", "+1", "NaN", "tru", "nul1", "'a'", "\"a", "\"\\x\"", "\"\\u12g4\"", "\"a\tb\"", "{} {}",
    "1\0",
    "\u{FEFF}1", "[\"long enough for a word\n\"]", "// c\n1",
  ])
  func refuses(text: String) {
    #expect(failure { try JSON.validate(Bytes(text.utf8)) }?.code == .invalidJSON)
  }

  @Test(arguments: [
    "80", "c0af", "c3", "e080af", "eda080", "f08f8080", "f4908080", "f5808080", "ff", "a2", "dc",
  ])
  func refusesMalformedUTF8(hex: String) throws {
    let bytes = try Bytes("\"abc".utf8) + #require(Bytes(hex: hex)) + Bytes("defghijk\"".utf8)
    #expect(failure { try JSON.validate(bytes) }?.message.contains("not UTF-8") == true)
  }

  @Test func namesThePlaceButNotTheContent() {
    let bytes = Bytes("{\r\n \"é\": secret}".utf8)
    let error = failure { try JSON.validate(bytes, from: TextPosition(file: "a.json", line: 10)) }
    #expect(error?.message == "Not valid JSON at line 11, column 7 of a.json: a value is expected.")
  }

  @Test(arguments: [
    ("[1, ]", "last item"), ("{\"a\":1,\n}", "last item"), ("[1] // c", "comments"), ("```json\n1", "fence"),
    ("[NaN]", "finite"), ("-Infinity", "finite"), ("[None]", "null"), ("{'a':1}", "straight"),
    ("“a”", "straight"),
  ])
  func namesHabitsOfOtherLanguages(text: String, cause: String) {
    #expect(failure { try JSON.validate(Bytes(text.utf8)) }?.message.contains(cause) == true)
  }

  @Test func limitsDepth() throws {
    let deepest = String(repeating: "[{\"a\":", count: 128) + "1" + String(repeating: "}]", count: 128)
    try JSON.validate(Bytes(deepest.utf8))
    #expect(failure { try JSON.validate(Bytes("[\(deepest)]".utf8)) }?.code == .limitExceeded)
  }

  @Test func readsParts() throws {
    let text =
      #" { "n" : 1.10, "\u0069d":-7, "s":"a\"\ud83d\ude00\n", "l":[ true , [], {"x":"]"} ], "n":2 } "#
    let value = try JSONValue(validating: Bytes(text.utf8))
    #expect(value.members.map(\.name) == ["n", "id", "s", "l", "n"])
    #expect(value["n"]?.bytes == Bytes("1.10".utf8))
    #expect(value["n"]?.integer == nil)
    #expect(value["id"]?.integer == -7)
    #expect(value["s"]?.string == "a\"😀\n")
    #expect(value["l"]?.elements.map(\.kind) == [.bool, .array, .object])
    #expect(value["l"]?.elements.first?.bool == true)
    #expect(value["i"] == nil)
    #expect(JSONValue(trusted: Bytes(#""\ud83d""#.utf8)).string == nil)
  }

  @Test(arguments: [("a.b", [1, 2, 3]), ("a.1.b", [2, 3]), ("a.1.b.0", [2]), ("a.9", []), (#"c\.d"#, [4])])
  func followsPaths(path: String, expected: [Int64]) throws {
    let value = try JSONValue(validating: Bytes(#"{"a":[{"b":1},{"b":[2,3]},5],"c.d":4}"#.utf8))
    #expect(try value.values(at: #require(JSONPath(path))).map(\.integer) == expected)
  }

  @Test func escapesOnlyWhatItMust() {
    var bytes = Bytes()
    bytes.append(jsonString: "é/\"\\\n\u{1}\u{7F} and some more")
    #expect(String(decoding: bytes, as: UTF8.self) == "\"é/\\\"\\\\\\n\\u0001\u{7F} and some more\"")
  }
}
