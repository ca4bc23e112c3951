import FoundationEssentials
import Profiles

extension Method {
  static let beginFile: Method = Method(
    name: "beginFile", parameters: ["key", "name", "type"] + scope, disclosesContent: false
  ) { parameters, caller in
    let id = try caller.uploads.add {
      try caller.records(for: parameters).beginFile(
        forKey: parameters.key(), name: parameters.text("name"), type: parameters.text("type"))
    }
    return ["upload": id]
  }

  static let appendFile: Method = Method(
    name: "appendFile", parameters: ["upload", "offset", "data"], disclosesContent: false
  ) { parameters, caller in
    try caller.uploads.use(parameters.upload()) { upload in
      try upload.require(size: parameters.required("offset", Parameters.number))
      try upload.append(parameters.required("data", Parameters.binary))
    }
    return .empty
  }

  static let commitFile: Method = Method(
    name: "commitFile", parameters: ["upload", "size", "ifRevision"], disclosesContent: false
  ) { parameters, caller in
    let id = try parameters.upload()
    defer { caller.uploads.end(id) }
    return try caller.uploads.use(id) { upload in
      try upload.require(size: parameters.required("size", Parameters.number))
      return try upload.file.commit(ifRevision: parameters.revision("ifRevision")).fields
    }
  }

  static let cancelFile: Method = Method(
    name: "cancelFile", parameters: ["upload"], disclosesContent: false
  ) { parameters, caller in
    caller.uploads.end(try parameters.upload())
    return .empty
  }

  static let fileInfo: Method = Method(
    name: "fileInfo", parameters: ["key"] + scope, disclosesContent: true
  ) { parameters, caller in
    try caller.records(for: parameters).fileInfo(forKey: parameters.key())?.fields
  }

  static let readFile: Method = Method(
    name: "readFile", parameters: ["key", "offset", "length", "ifRevision"] + scope, disclosesContent: true
  ) { parameters, caller in
    let (key, revision) = (try parameters.key(), try parameters.revision("ifRevision"))
    let start = min(try parameters.number("offset") ?? 0, StoredFile.maximumSize)
    let length = try parameters.number("length", in: 0...ServiceLimits.pageBytes) ?? ServiceLimits.pageBytes
    return try caller.records(for: parameters).snapshot { snapshot in
      guard let file = try snapshot.openFile(forKey: key, revision: nil) else {
        throw StoreError.recordNotFound(key)
      }
      guard revision ?? file.info.revision == file.info.revision else { throw StoreError.changed(key) }
      var piece = Data()
      try file.read(start..<start + length, to: ClosureSink { piece.append(contentsOf: $0) }, progress: nil)
      return ["data": piece.base64EncodedString(), "size": file.info.size, "revision": file.info.revision]
    }
  }
}

extension Parameters {
  fileprivate func upload() throws -> Int { try required("upload", Parameters.number) }

  fileprivate func binary(_ name: String) throws -> Data? {
    try optional(name, "a string of base64") { $0.stringBytes.flatMap { Data(base64Encoded: Data($0)) } }
  }
}

extension StoredFile {
  fileprivate var fields: JSONFields {
    ["key": key, "revision": revision, "name": name, "type": type, "size": size, "sha256": sha256]
  }
}
