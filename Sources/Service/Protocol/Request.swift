import Profiles

/// One line from a client.
enum Message {
  case single(JSONValue)
  /// Each is a request of its own, and their replies go back in one array.
  case array([JSONValue])

  /// A document lies deepest in an array, a request, its parameters, their operations, and one of those.
  private static let wrappingLevels: UInt8 = 5

  /// Nil for a blank line.
  init?(parsing line: Bytes) throws(Fault) {
    guard line.contains(where: { $0 != 0x20 && $0 != 0x09 && $0 != 0x0D }) else { return nil }
    let json: JSONValue
    do { json = try JSONValue(validating: line, wrappingLevels: Self.wrappingLevels) } catch {
      throw Fault(.parseError, StoreError(error))
    }
    guard json.kind == .array else {
      self = .single(json)
      return
    }
    guard let requests = json.elements(atMost: ServiceLimits.batchCount) else {
      throw .tooLarge("An array may hold \(ServiceLimits.batchCount) requests.", hint: "Send fewer at once.")
    }
    guard !requests.isEmpty else { throw .invalidRequest("The array holds no request.") }
    self = .array(requests)
  }
}

/// A request's id as the client spelled it, so that no number is rounded on its way back.
struct RequestID: JSONWritable {
  /// For a failure that belongs to no request that could be read.
  static let null: RequestID = RequestID(spelling: Bytes("null".utf8))

  private let spelling: Bytes

  private init(spelling: Bytes) { self.spelling = spelling }

  init?(_ json: JSONValue) {
    guard [.string, .number, .null].contains(json.kind) else { return nil }
    spelling = json.bytes
  }

  func write(to json: inout Bytes) { json += spelling }
}

/// A well-formed call. Nothing is known yet of its method or its parameters.
struct Request {
  /// Nil for a notification, which gets no reply.
  let id: RequestID?
  let method: String
  let parameters: JSONValue?

  init(_ json: JSONValue) throws(Fault) {
    guard let members = json.distinctMembers else {
      throw .invalidRequest("A request is an object with a few members, each named once.")
    }
    id = members["id"].flatMap(RequestID.init)
    guard id != nil || members["id"] == nil else { throw .invalidRequest("An id is a string or a number.") }
    guard members["jsonrpc"]?.string == "2.0" else { throw .invalidRequest(#""jsonrpc" must be "2.0"."#) }
    guard let method = members["method"]?.string else {
      throw .invalidRequest(#""method" must be a string."#)
    }
    self.method = method
    parameters = members["params"].flatMap { $0.kind == .null ? nil : $0 }
    guard [.object, .array, nil].contains(parameters?.kind) else {
      throw .invalidRequest(#""params" must be an object."#)
    }
  }
}

extension JSONValue {
  /// Nil unless this is an object with a few members, whose names all differ. Parsers disagree on which of
  /// two with one name counts, so a program that vets requests on their way here could be misled.
  var distinctMembers: [String: JSONValue]? {
    guard kind == .object, let members = members(atMost: 64) else { return nil }
    let byName = Dictionary(members) { first, _ in first }
    return byName.count == members.count ? byName : nil
  }
}
