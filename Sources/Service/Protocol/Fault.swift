import Profiles

/// A failure as JSON-RPC tells it: a number, and our usual error.
struct Fault: Error, JSONWritable {
  /// The numbers that the specification reserves.
  enum Standard: Int {
    case parseError = -32700
    case invalidRequest = -32600
    case methodNotFound = -32601
    case invalidParameters = -32602
  }

  let number: Int
  let cause: StoreError

  init(_ standard: Standard, _ cause: StoreError) { (number, self.cause) = (standard.rawValue, cause) }

  /// Any other failure has the number that the command would exit with.
  init(_ error: any Error) {
    if let fault = error as? Fault {
      self = fault
    } else {
      cause = StoreError(error)
      number = Int(cause.code.category.rawValue)
    }
  }

  func write(to json: inout Bytes) {
    var data: JSONFields = ["code": cause.code.name, "hint": cause.hint]
    if let key = cause.key { data.add("key", key) }
    let fields: JSONFields = ["code": number, "message": cause.message, "data": data]
    fields.write(to: &json)
  }
}

// None of these repeats what the client sent, which may be content or a password in the wrong place.
extension Fault {
  static func invalidRequest(_ message: String) -> Fault {
    let example = #"{"jsonrpc":"2.0","id":1,"method":"get","params":{"key":"a"}}"#
    return Fault(.invalidRequest, StoreError(.invalidArgument, message, hint: "Write it like \(example)"))
  }

  static func invalidParameters(_ message: String, hint: String = "Nothing was changed.") -> Fault {
    Fault(.invalidParameters, StoreError(.invalidArgument, message, hint: hint))
  }

  static func tooLarge(_ message: String, hint: String) -> Fault {
    Fault(.invalidRequest, StoreError(.limitExceeded, message, hint: hint))
  }
}

extension StoreError.Code {
  static let unknownMethod: Self = Self("unknown_method", .input)
  static let tooManyConnections: Self = Self("too_many_connections", .busy)
  static let idleTimeout: Self = Self("idle_timeout", .busy)
}

extension StoreError {
  static func changed(_ key: String) -> StoreError {
    StoreError(
      .revisionConflict, "The record \"\(key)\" is not at that revision.",
      hint: "Read it again, and start over.",
      key: key)
  }
}
