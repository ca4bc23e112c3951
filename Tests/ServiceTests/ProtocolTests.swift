import Foundation
import Profiles
import Testing

@testable import Service

/// JSON-RPC as its specification has it, and documents byte for byte.
struct ProtocolTests {
  private let service: Service

  init() throws { service = Service(try SecureStore.inMemory()) }

  @Test(
    arguments: [
      (#"{"jsonrpc":"2.0","id":1,"method""#, -32700, "null"),
      ("[]", -32600, "null"), ("7", -32600, "null"),
      (#"{"id":1,"method":"ping"}"#, -32600, "1"),
      (#"{"jsonrpc":"2.0","method":1}"#, -32600, "null"),
      (#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#, -32600, "null"),
      (#"{"jsonrpc":"2.0","id":1,"method":"get","method":"delete"}"#, -32600, "1"),
      (request("ping", "3"), -32600, "1"),
      (request("erase"), -32601, "1"),
      (request("get"), -32602, "1"), (request("get", #"["a"]"#), -32602, "1"),
      (request("get", #"{"key":7}"#), -32602, "1"), (request("get", #"{"key":"\ud800"}"#), -32602, "1"),
      (request("get", #"{"key":"a","k\u0065y":"b"}"#), -32602, "1"),
      (request("put", #"{"key":"a"}"#), -32602, "1"),
      (request("put", #"{"key":"a","value":1,"text":"1"}"#), -32602, "1"),
      (request("put", #"{"key":"a","value":1,"ifRevison":0}"#), -32602, "1"),
      (request("put", #"{"key":"a","value":1,"ifRevision":-1}"#), -32602, "1"),
      (request("put", #"{"key":"a","value":1,"ifRevision":99999999999999999999}"#), -32602, "1"),
      (request("list", #"{"limit":9223372036854775807}"#), -32602, "1"),
      (request("put", #"{"key":"","value":1}"#), 2, "1"),
      (request("put", #"{"key":"a","text":"{"}"#), 2, "1"),
      (request("put", #"{"key":"a","value":1,"ifRevision":5}"#), 6, "1"),
    ] as [(String, Int64, String)])
  func aBadRequestGetsItsErrorAndChangesNothing(line: String, number: Int64, id: String) throws {
    let answers = try service.answers(line, request("count"))
    try #require(answers.count == 2)
    #expect(answers[0].number == number && answers[0].id == id && answers[0].code != nil, "\(answers[0])")
    #expect(answers[1]["count"]?.integer == 0)
  }

  @Test func anErrorDoesNotRepeatWhatWasSent() throws {
    let answers = try service.answers(
      request("SECRET"), request("get", #"{"SECRET":1}"#), request("put", #"{"key":"a","text":"SECRET"}"#),
      "SECRET", request("login", #"{"email":"a@example.org","password":["SECRET"]}"#))
    #expect(answers.count == 5 && answers.allSatisfy { $0.code != nil && !$0.description.contains("SECRET") })
  }

  @Test func idsComeBackAsTheyWereSpelled() throws {
    for id in ["12345678901234567890123", "1.50", #""\u00e9""#, "null"] {
      #expect(try service.answers(#"{"jsonrpc":"2.0","id":\#(id),"method":"ping"}"#).map(\.id) == [id])
    }
  }

  @Test func notificationsAndBlankLinesGetNoReply() throws {
    let put = #"{"jsonrpc":"2.0","method":"put","params":{"key":"a","value":1}}"#
    let unknown = #"{"jsonrpc":"2.0","method":"unknown"}"#
    let answers = try service.answers(put, "", " \r", unknown, "[\(put),\(unknown)]", request("count") + "\r")
    #expect(answers.map { $0["count"]?.integer } == [1])
  }

  @Test func anArrayIsAnsweredInOrderOnOneLineHoweverLong() throws {
    try service.call("put", #"{"key":"a","value":"\#(String(repeating: "x", count: 400_000))"}"#)
    let gets = (1...6).map { request("get", #"{"key":"a"}"#, id: $0) }.joined(separator: ",")
    let answers = try service.answers(#"[\#(gets),{"jsonrpc":"2.0","method":"ping"},1]"#)
    #expect(answers.count == 1)
    #expect(answers.first?.json.elements.map { $0["id"]?.integer } == [1, 2, 3, 4, 5, 6, nil])
    let tooMany = "[" + String(repeating: "1,", count: ServiceLimits.batchCount) + "1]"
    #expect(try service.answers(tooMany).map(\.code) == ["limit_exceeded"])
  }

  @Test func aDocumentKeepsItsBytes() throws {
    let deepest = String(repeating: "[", count: 256) + String(repeating: "]", count: 256)
    for value in [#"{"b": 1.10, "a":1e400,"a":"\u00e9é\ud800"}"#, "null", deepest] {
      let put = request("batch", #"{"operations":[{"op":"put","key":"a","value": \#(value) }]}"#)
      _ = try service.answers("[\(put)]")
      #expect(try service.store.loadJSON(forKey: "a") == Data(value.utf8))
      let answer = try service.call("get", #"{"key":"a"}"#)
      #expect(answer["value"]?.spelling == value && answer["text"] == nil)
    }
    #expect(try service.call("put", #"{"key":"a","value":[\#(deepest)]}"#).code == "limit_exceeded")
    #expect(try service.call("get", #"{"key":"absent"}"#).result == "null")
  }

  @Test func aDocumentOfSeveralLinesTravelsAsText() throws {
    try service.call("put", #"{"key":"a","text":"{\r\n \"a b\": 1.0\n}\n"}"#)
    let answer = try service.call("get", #"{"key":"a"}"#)
    #expect(
      answer["value"]?.spelling == #"{"a b":1.0}"# && answer["text"]?.string == "{\r\n \"a b\": 1.0\n}\n")
  }

  @Test(arguments: [1, 3, 100]) func linesAreCutAlikeHoweverTheyArrive(pieceLength: Int) {
    let input = Bytes("abcd\nabcde\n\nabcdefghijk\nab".utf8)
    var (buffer, lines) = (LineBuffer(), [LineBuffer.Line]())
    for start in stride(from: 0, to: input.count, by: pieceLength) {
      input[start...].prefix(pieceLength).withUnsafeBytes { piece in
        var rest = piece
        while let line = buffer.take(from: &rest, limit: 4) { lines.append(line) }
      }
    }
    let texts = (lines + [buffer.takeRest()]).map { line -> String? in
      if case .whole(let bytes) = line { String(decoding: bytes, as: UTF8.self) } else { nil }
    }
    #expect(texts == ["abcd", nil, "", nil, "ab"])
  }
}
