# Generated from the option definitions by `make docs`. Do not edit.


class ModuleDocFragment:
    LOOKUP = r"""
{
  "options": {
    "project_path": {
      "description": "The folder of the root module. It need not be initialised. Required unless C(state_file) or C(backend_type) is given.",
      "type": "path"
    },
    "workspace": {
      "description": "A workspace that exists. Unset, it is C(TF_WORKSPACE), or else C(default).",
      "type": "str"
    },
    "state_file": {
      "description": "A state file to read instead of the project's state, relative to the project if there is one.",
      "type": "path"
    },
    "backend_config": {
      "description": "Backend settings, laid over the project's backend block. With no backend option, an initialised project is read as it was initialised.",
      "type": "dict"
    },
    "backend_config_files": {
      "description": "Files of backend settings. They win over C(backend_config).",
      "type": "list",
      "elements": "path"
    },
    "backend_type": {
      "description": "The type of backend, such as C(s3), to use instead of the project's block or with no project. C(cloud) means a C(cloud) block.",
      "type": "str"
    },
    "input_variables": {
      "description": "Input variables, for a backend or a state encryption that uses them.",
      "type": "dict"
    },
    "variables_files": {
      "description": "Files of such variables.",
      "type": "list",
      "elements": "path"
    },
    "binary_path": {
      "description": "The engine, as for the C(terraform) module. It runs only for remote or encrypted state.",
      "type": "path"
    }
  }
}
"""

    INVENTORY = r"""
{
  "options": {
    "project_path": {
      "description": "One root module or several. They need not be initialised. Unset, it is the inventory file's folder, unless C(backend_type) names a state that needs no project.",
      "type": "list",
      "elements": "path"
    },
    "resource_types": {
      "description": "The types whose instances become hosts. Unset, the machine types of the common providers, and C(ansible_host).",
      "type": "list",
      "elements": "str"
    },
    "search_child_modules": {
      "description": "Whether resources in child modules become hosts too.",
      "type": "bool",
      "default": true
    },
    "from_outputs": {
      "description": "Outputs that hold more hosts. Each is a list of addresses, or a map from host name to an address or to an object of host variables, in which C(groups) lists the host's groups.",
      "type": "list",
      "elements": "str"
    },
    "hostnames": {
      "description": "What to name a host by. The first that is set counts, and without one a host is named after its resource address. Each is an attribute such as C(private_ip) or C(tags.Name), C(tag:KEY), C(tag:KEY=VALUE), or a dictionary of C(name), C(prefix) and C(separator).",
      "type": "list",
      "elements": "raw"
    },
    "include_sensitive": {
      "description": "Keep secrets among a host's variables. Otherwise the attributes that are marked sensitive, named like a credential or a copy of the same instance's secrets are left out, and listed in C(terraform_omitted).",
      "type": "bool",
      "default": false
    },
    "workspace": {
      "description": "A workspace that exists. Unset, it is C(TF_WORKSPACE), or else C(default).",
      "type": "str"
    },
    "state_file": {
      "description": "A state file to read instead of the project's state, relative to the project if there is one.",
      "type": "path"
    },
    "backend_config": {
      "description": "Backend settings, laid over the project's backend block. With no backend option, an initialised project is read as it was initialised.",
      "type": "dict"
    },
    "backend_config_files": {
      "description": "Files of backend settings. They win over C(backend_config).",
      "type": "list",
      "elements": "path"
    },
    "backend_type": {
      "description": "The type of backend, such as C(s3), to use instead of the project's block or with no project. C(cloud) means a C(cloud) block.",
      "type": "str"
    },
    "variables": {
      "description": "Input variables, for a backend or a state encryption that uses them.",
      "type": "dict"
    },
    "variables_files": {
      "description": "Files of such variables.",
      "type": "list",
      "elements": "path"
    },
    "binary_path": {
      "description": "The engine, as for the C(terraform) module. It runs only for remote or encrypted state.",
      "type": "path"
    }
  }
}
"""
