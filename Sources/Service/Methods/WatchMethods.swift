import Profiles

extension Method {
  static let watch: Method = Method(
    name: "watch", parameters: ["prefix"] + scope, disclosesContent: false
  ) { parameters, caller in
    let id = try caller.watches.add {
      try caller.records(for: parameters).changes(withPrefix: parameters.text("prefix") ?? "")
    }
    return ["watch": id]
  }

  static let unwatch: Method = Method(
    name: "unwatch", parameters: ["watch"], disclosesContent: false
  ) { parameters, caller in
    ["ended": caller.watches.remove(try parameters.required("watch", Parameters.number))]
  }
}
