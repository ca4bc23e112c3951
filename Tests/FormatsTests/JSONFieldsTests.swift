import Formats
import Foundation
import Primitives
import Testing

@Suite struct JSONFieldsTests {
  func text(_ bytes: Bytes) -> String { String(decoding: bytes, as: UTF8.self) }

  @Test func membersKeepTheirOrderAndDictionariesAreSorted() {
    let fields: JSONFields = [
      "z": "a\"\\\n\u{1}é", "id": UUID(uuidString: "00112233-4455-6677-8899-AABBCCDDEEFF"), "none": Int?.none,
      "list": [Int64.min, 0], "map": ["b": true, "a": false], "empty": [String: Int](),
      "at": Date(timeIntervalSince1970: 1.5), "raw": RawJSON(compacting: Bytes(#"[ 1.0, " " ]"#.utf8)),
    ]
    let expected =
      #"{"z":"a\"\\\n\u0001é","id":"00112233-4455-6677-8899-aabbccddeeff","none":null,"#
      + #""list":[-9223372036854775808,0],"map":{"a":false,"b":true},"empty":{},"#
      + #""at":"1970-01-01T00:00:01.500Z","raw":[1.0," "]}"#
    #expect(text(fields.jsonBytes) == expected)
  }

  @Test func anObjectCanBeWrittenInParts() {
    let (first, second): (JSONFields, JSONFields) = (["a": 1], ["b": 2])
    #expect(text(first.joined(with: second.continuation())) == #"{"a":1,"b":2}"#)
    #expect(text(first.opening(before: "value")) == #"{"a":1,"value":"#)
    #expect(text(([:] as JSONFields).line()) == "{}\n")
  }
}
