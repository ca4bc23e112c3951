import Foundation
import SecureStorage
import Service

extension FuzzTarget {
  /// Whatever a client sends, every line that comes back is well-formed JSON-RPC, and the request behind it is
  /// still answered. The input counts as accepted if it is answered, and without an error.
  static let request = FuzzTarget(name: "request", mutationCount: 150) {
    let cursor = Data(#"{"order":["-a"],"position":"AgAAAGsvMQ=="}"#.utf8).base64EncodedString()
    return [
      #""put","params":{"key":"k/\u00e9","value":{"a": [1.50, null]}}"#,
      #""batch","params":{"operations":[{"op":"put","key":"k/9","text":" 1\n"},{"op":"delete","key":"k/9"}]}"#,
      #""find","params":{"prefix":"k/","filter":"a > 0","sort":["a:desc"],"limit":1,"cursor":"\#(cursor)"}"#,
      #""summarize","params":{"where":{"b":"x","a":1.5},"group":"a:day","avg":"a","datesAs":"unix"}"#,
      #""beginFile","params":{"key":"f"}},{"jsonrpc":"2.0","method":"appendFile","params":{"upload":1,"offset":0,"data":"YQ=="}},"#
        + #"{"jsonrpc":"2.0","method":"commitFile","params":{"upload":1,"size":1}},"#
        + #"{"jsonrpc":"2.0","id":2,"method":"readFile","params":{"key":"f","offset":0,"length":9}"#,
      #""watch","params":{"prefix":"k/"}},{"jsonrpc":"2.0","method":"list","params":{"limit":2}"#,
    ].map { Bytes(#"[{"jsonrpc":"2.0","id":1,"method":\#($0)}]"#.utf8) }
  } accepts: { input in
    let last = #"{"jsonrpc":"2.0","id":"last","method":"ping"}"#
    let output = try servedStore.get().answerOperator(input + Bytes("\n\(last)\n".utf8))
    let messages = try output.split(separator: 0x0A).flatMap { line in
      let json = try JSONValue(validating: Bytes(line), wrappingLevels: 8)
      return json.kind == .array ? json.elements : [json]
    }
    let replies = messages.filter { $0["method"] == nil }
    guard output.last == 0x0A, messages.allSatisfy({ $0["jsonrpc"]?.string == "2.0" }),
      replies.allSatisfy(isWellFormedReply), replies.last?["id"]?.string == "last",
      replies.last?["result"] != nil
    else { throw Violation() }
    return replies.count > 1 && replies.allSatisfy { $0["error"] == nil }
  }

  private static func isWellFormedReply(_ reply: JSONValue) -> Bool {
    guard reply["id"] != nil else { return false }
    guard let error = reply["error"] else { return reply["result"] != nil }
    return reply["result"] == nil && error["code"]?.integer != nil && error["message"]?.string != nil
      && error["data"]?["code"]?.string != nil && error["data"]?["hint"]?.string != nil
  }

  private static let servedStore = Result<Service, any Error> {
    let store = try SecureStore.inMemory()
    for (number, json) in [#"{"a":1.5,"b":"x"}"#, #"{"a":"2024-03-10"}"#, "{\n\"a\": [2, 3]}"].enumerated() {
      try store.saveJSON(Data(json.utf8), forKey: "k/\(number)")
    }
    try store.addIndex(Index("a", prefix: "k/", fields: ["a", "b"]))
    return Service(store)
  }
}
