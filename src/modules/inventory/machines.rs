//! The table of machine types. The names of types and attributes are those in each provider's documentation.

/// A type of resource that is a host by default.
pub struct Machine {
    pub kinds: &'static [&'static str],
    /// Where its network addresses are, best first.
    pub routes: &'static [Route],
    /// Users of this provider commonly declare each machine as an `ansible_host` too, and mean only that host.
    pub yields_to_ansible_host: bool,
}

/// Starts at a path in the machine's attributes, and follows these links from the value there to an address.
pub struct Route(pub &'static str, pub &'static [Link]);

/// A resource or data source of type `kind` leads from its value at the path `from` to its value at the path `to`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Link {
    pub kind: &'static str,
    pub from: &'static str,
    pub to: &'static str,
}

const fn link(kind: &'static str, from: &'static str, to: &'static str) -> Link {
    Link { kind, from, to }
}

const fn own(path: &'static str) -> Route {
    Route(path, &[])
}

const AWS_ASSOCIATION: Link = link("aws_eip_association", "instance_id", "public_ip");
const AWS_EIP: Link = link("aws_eip", "instance", "public_ip");
const AZURE_PUBLIC: &[Link] = &[
    link("azurerm_network_interface", "id", "ip_configuration.*.public_ip_address_id"),
    link("azurerm_public_ip", "id", "ip_address"),
];
const AZURE_PRIVATE: &[Link] = &[link("azurerm_network_interface", "id", "private_ip_address")];
const OPENSTACK_ASSOCIATION: Link = link("openstack_networking_floatingip_associate_v2", "port_id", "floating_ip");
const OPENSTACK_FLOATING: Link = link("openstack_networking_floatingip_v2", "port_id", "address");
const OPENSTACK_PORT: Link = link("openstack_networking_port_v2", "device_id", "id");
const OPENSTACK_ATTACHED_PORT: Link = link("openstack_compute_interface_attach_v2", "instance_id", "port_id");
const LIBVIRT_ADDRESSES: &[Link] = &[link("libvirt_domain_interface_addresses", "domain", "interfaces.*.addrs.*.addr")];

/// When the second type of a pair moves an address, the first still names the old machine until the next refresh.
pub const OVERRULED: [(&str, &str); 2] =
    [(AWS_EIP.kind, AWS_ASSOCIATION.kind), (OPENSTACK_FLOATING.kind, OPENSTACK_ASSOCIATION.kind)];

pub const MACHINES: &[Machine] = &[
    Machine {
        kinds: &["aws_instance", "aws_spot_instance_request"],
        routes: &[
            Route("primary_network_interface_id", &[link("aws_eip_association", "network_interface_id", "public_ip")]),
            Route("primary_network_interface_id", &[link("aws_eip", "network_interface", "public_ip")]),
            Route("id", &[AWS_ASSOCIATION]),
            Route("id", &[AWS_EIP]),
            Route("spot_instance_id", &[AWS_ASSOCIATION]),
            Route("spot_instance_id", &[AWS_EIP]),
            own("public_ip"),
            own("private_ip"),
        ],
        yields_to_ansible_host: false,
    },
    Machine {
        kinds: &["aws_lightsail_instance"],
        routes: &[
            Route("name", &[link("aws_lightsail_static_ip_attachment", "instance_name", "ip_address")]),
            own("public_ip_address"),
            own("private_ip_address"),
        ],
        yields_to_ansible_host: false,
    },
    Machine {
        kinds: &["azurerm_linux_virtual_machine", "azurerm_windows_virtual_machine", "azurerm_virtual_machine"],
        routes: &[
            Route("primary_network_interface_id", AZURE_PUBLIC),
            Route("network_interface_ids.*", AZURE_PUBLIC),
            own("public_ip_address"),
            own("private_ip_address"),
            Route("primary_network_interface_id", AZURE_PRIVATE),
            Route("network_interface_ids.*", AZURE_PRIVATE),
        ],
        yields_to_ansible_host: false,
    },
    Machine {
        kinds: &[
            "google_compute_instance",
            "google_compute_instance_from_template",
            "google_compute_instance_from_machine_image",
        ],
        routes: &[own("network_interface.0.access_config.0.nat_ip"), own("network_interface.0.network_ip")],
        yields_to_ansible_host: false,
    },
    yielding(&["digitalocean_droplet"], &[own("ipv4_address"), own("ipv4_address_private"), own("ipv6_address")]),
    yielding(&["hcloud_server"], &[own("ipv4_address"), own("ipv6_address"), own("network.*.ip")]),
    yielding(
        &["libvirt_domain"],
        &[
            own("network_interface.*.addresses.*"),
            // From version 0.9 of the provider, only a data source has them.
            Route("uuid", LIBVIRT_ADDRESSES),
            Route("name", LIBVIRT_ADDRESSES),
            Route("id", LIBVIRT_ADDRESSES),
        ],
    ),
    yielding(&["linode_instance"], &[own("ip_address"), own("ipv4.*"), own("private_ip_address")]),
    yielding(&["oci_core_instance"], &[own("public_ip"), own("private_ip")]),
    yielding(
        &["openstack_compute_instance_v2"],
        &[
            Route("id", &[link("openstack_compute_floatingip_associate_v2", "instance_id", "floating_ip")]),
            Route("network.*.port", &[OPENSTACK_ASSOCIATION]),
            Route("network.*.port", &[OPENSTACK_FLOATING]),
            Route("id", &[OPENSTACK_PORT, OPENSTACK_ASSOCIATION]),
            Route("id", &[OPENSTACK_PORT, OPENSTACK_FLOATING]),
            Route("id", &[OPENSTACK_ATTACHED_PORT, OPENSTACK_ASSOCIATION]),
            Route("id", &[OPENSTACK_ATTACHED_PORT, OPENSTACK_FLOATING]),
            own("access_ip_v4"),
            own("access_ip_v6"),
        ],
    ),
    // Telmate's provider for Proxmox.
    yielding(&["proxmox_vm_qemu"], &[own("default_ipv4_address"), own("ssh_host"), own("default_ipv6_address")]),
    yielding(&["proxmox_lxc"], &[own("network.*.ip"), own("network.*.ip6")]),
    // bpg's provider for Proxmox. The address that was configured comes first, since a guest also reports those of its
    // own bridges.
    yielding(
        &["proxmox_virtual_environment_vm", "proxmox_virtual_environment_container"],
        &[
            own("initialization.*.ip_config.*.ipv4.*.address"),
            own("ipv4_addresses.*.*"),
            own("ipv4.eth0"),
            own("ipv4.*"),
            own("initialization.*.ip_config.*.ipv6.*.address"),
            own("ipv6_addresses.*.*"),
            own("ipv6.*"),
        ],
    ),
    yielding(&["scaleway_instance_server"], &[own("public_ips.*.address"), own("public_ip"), own("private_ip")]),
    yielding(&["vsphere_virtual_machine"], &[own("default_ip_address")]),
    yielding(&["vultr_instance", "vultr_bare_metal_server"], &[own("main_ip"), own("v6_main_ip"), own("internal_ip")]),
];

const fn yielding(kinds: &'static [&'static str], routes: &'static [Route]) -> Machine {
    Machine { kinds, routes, yields_to_ansible_host: true }
}

pub fn of_kind(kind: &str) -> Option<&'static Machine> {
    MACHINES.iter().find(|machine| machine.kinds.contains(&kind))
}
